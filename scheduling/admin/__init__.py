from scheduling.admin import api_keys, appointments, audit, clinics, imports, patients, sources

__all__ = ["api_keys", "appointments", "audit", "clinics", "imports", "patients", "sources"]
