from interventions.admin import (
    calling,
    clinics,
    defaults,
    getting_started,
    reports,
    rules,
    runs,
    teams,
)

__all__ = ["calling", "clinics", "defaults", "getting_started", "reports", "rules", "runs", "teams"]
