from interventions.admin import (
    calling,
    clinics,
    defaults,
    getting_started,
    planning,
    reports,
    rules,
    runs,
    teams,
    webhook_log,
    webhooks,
)

__all__ = [
    "calling",
    "clinics",
    "defaults",
    "getting_started",
    "planning",
    "reports",
    "rules",
    "runs",
    "teams",
    "webhook_log",
    "webhooks",
]
