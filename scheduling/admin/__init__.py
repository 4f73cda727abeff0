from scheduling.admin import appointments, audit, clinics, imports, patients, sources

__all__ = ["appointments", "audit", "clinics", "imports", "patients", "sources"]
