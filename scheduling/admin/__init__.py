from scheduling.admin import appointments, clinics, imports, patients, sources

__all__ = ["appointments", "clinics", "imports", "patients", "sources"]
