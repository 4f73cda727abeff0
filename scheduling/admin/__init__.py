from scheduling.admin import (
    api_keys,
    appointments,
    audit,
    clinics,
    imports,
    patient_merges,
    patients,
    sources,
)

__all__ = [
    "api_keys",
    "appointments",
    "audit",
    "clinics",
    "imports",
    "patient_merges",
    "patients",
    "sources",
]
