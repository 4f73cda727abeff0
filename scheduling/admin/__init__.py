from scheduling.admin import (
    api_keys,
    appointments,
    audit,
    clinics,
    held_rows,
    imports,
    patient_merges,
    patients,
    profiles,
    sources,
    vanished,
)

__all__ = [
    "api_keys",
    "appointments",
    "audit",
    "clinics",
    "held_rows",
    "imports",
    "patient_merges",
    "patients",
    "profiles",
    "sources",
    "vanished",
]
