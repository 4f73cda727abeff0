"""Adds Showup to a project's settings, and leaves alone whatever the project has chosen."""

import os
from collections.abc import Sequence
from typing import Any

from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from showup import defaults, theme

Settings = dict[str, Any]

THEME = "unfold.apps.BasicAppConfig"
APPS = [
    "django.contrib.humanize",
    "drf_spectacular_sidecar",
    "scheduling",
    "risk",
    "interventions",
    "interventions.self_service",
]
LOGIN_APPS = ["axes", "django_otp", "django_otp.plugins.otp_static", "django_otp.plugins.otp_totp"]
OPERATIONS = [
    "showup.operations.probes.answer_probes",
    "showup.operations.traffic.observe_requests",
]
# These would change how a project's own logins behave.
ONLY_WITH_ACCOUNTS = ("AXES_", "OTP_")
# Without these, a caller who saves during an import is told that the database is locked.
SQLITE = {
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-65536; PRAGMA secure_delete=ON",
    "transaction_mode": "IMMEDIATE",
    "timeout": 60,
}


def add_showup(
    settings: Settings, *, accounts: bool = False, privacy: bool = False, operations: bool = False
) -> None:
    """Call it with `vars()`, on the last line of a settings module."""
    if privacy and not accounts:
        raise ImproperlyConfigured("privacy=True needs accounts=True.")
    parts = {"accounts": accounts, "privacy": privacy, "operations": operations}
    settings["SHOWUP_PARTS"] = [part for part, is_wanted in parts.items() if is_wanted]
    _add_defaults(settings, accounts)
    # Those whose templates replace the admin's must come before it.
    first = ["showup", *(["accounts"] if accounts else []), THEME]
    settings["INSTALLED_APPS"] = [a for a in settings["INSTALLED_APPS"] if a != "unfold"]
    _extend(settings, "INSTALLED_APPS", first=first, last=APPS)
    _extend(settings, "MIDDLEWARE", first=["scheduling.api.middleware.answer_partners_in_json"])
    if accounts:
        _add_accounts(settings)
    if privacy:
        _add_privacy(settings)
    if operations:
        _extend(settings, "MIDDLEWARE", first=OPERATIONS)
    database = settings["DATABASES"]["default"]
    if database["ENGINE"].endswith("sqlite3"):
        database["OPTIONS"] = SQLITE | database.get("OPTIONS", {})


def _add_defaults(settings: Settings, accounts: bool) -> None:
    has_celery = any(name.startswith(("CELERY_", "BROKER_")) for name in (*settings, *os.environ))
    settings.setdefault("CELERY_TASK_ALWAYS_EAGER", not has_celery)
    for name, value in vars(defaults).items():
        if name.isupper() and (accounts or not name.startswith(ONLY_WITH_ACCOUNTS)):
            settings.setdefault(name, value)
    beat = settings["CELERY_BEAT_SCHEDULE"]
    settings["CELERY_BEAT_SCHEDULE"] = defaults.CELERY_BEAT_SCHEDULE | beat
    looks: list[Any] = [
        theme.UNFOLD,
        theme.WITH_ACCOUNTS if accounts else {},
        settings.get("UNFOLD", {}),
    ]
    settings["UNFOLD"] = {name: value for look in looks for name, value in look.items()}
    settings["UNFOLD"]["STYLES"] = [style for look in looks for style in look.get("STYLES", [])]


def _add_accounts(settings: Settings) -> None:
    guards = [
        "django_otp.middleware.OTPMiddleware",
        "accounts.middleware.guard_staff_pages",
        "axes.middleware.AxesMiddleware",
    ]
    _extend(settings, "INSTALLED_APPS", last=LOGIN_APPS)
    _extend(settings, "MIDDLEWARE", last=guards)
    _extend(settings, "AUTHENTICATION_BACKENDS", first=["axes.backends.AxesStandaloneBackend"])
    settings.setdefault("LOGIN_URL", "admin:login")


def _add_privacy(settings: Settings) -> None:
    _extend(settings, "INSTALLED_APPS", last=["privacy"])
    purge = {"task": "privacy.tasks.purge_if_due", "schedule": settings["TICK_SECONDS"]}
    settings["CELERY_BEAT_SCHEDULE"].setdefault("purge", purge)


def _extend(
    settings: Settings, name: str, first: Sequence[str] = (), last: Sequence[str] = ()
) -> None:
    theirs = settings.get(name, getattr(global_settings, name))
    settings[name] = list(dict.fromkeys([*first, *theirs, *last]))
