"""The tables in which no row is about one patient."""

from privacy.inventory.classes import Holding

_BY_APP = {
    Holding.SETTINGS: {
        "contenttypes": "ContentType",
        "scheduling": "Source Specialty Clinic Closure ClinicCode Provider VisitType ApiKey "
        "ApiKey_clinics WatchedFolder ImportProfile OpenSlot DiaryStart",
        "risk": "PolicyChoice Weather",
        "interventions": "Team ClinicRules ClinicRules_excluded_visit_types Defaults Channel "
        "ClinicRules_excluded_providers MessageTemplate WebhookEndpoint WebhookEndpoint_clinics "
        "Pilot Pilot_teams",
        "privacy": "Retention",
    },
    Holding.STAFF: {
        "auth": "User User_groups User_user_permissions Group Group_permissions Permission",
        "axes": "AccessAttempt AccessAttemptExpiration AccessFailureLog AccessLog",
        "otp_static": "StaticDevice StaticToken",
        "otp_totp": "TOTPDevice",
        "scheduling": "Clinic_staff",
    },
    Holding.TOTALS: {
        "admin": "LogEntry",
        "scheduling": "Batch Job",
        "risk": "RiskModel Training Drift Checkup Alert",
        "interventions": "Run Round Tally Watermark StoredTrackRecord BenefitModel "
        "BenefitModel_pilots InterimLook",
        "showup": "TaskTally",
        "privacy": "Purge Erasure",
    },
}
OTHER_TABLES = {
    f"{app}.{name}": holding
    for holding, apps in _BY_APP.items()
    for app, names in apps.items()
    for name in names.split()
}
# A file's name, an error or a link that someone followed can still quote a patient by chance.
MAY_QUOTE = {
    "admin.LogEntry": ("object_repr", "change_message"),
    "axes.AccessAttempt": ("get_data", "post_data"),
    "scheduling.Batch": ("file_name",),
    "scheduling.FolderFile": ("name", "error"),
    "scheduling.Job": ("error",),
}
