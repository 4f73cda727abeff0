"""What the apps need from whichever project they are in."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core import checks
from django.core.checks import CheckMessage, Error, Tags
from django.db import connection
from django.urls import NoReverseMatch, reverse
from rest_framework import ISO_8601
from rest_framework.settings import api_settings

from interventions.roles import APPS, ROLES

Problems = Iterator[CheckMessage]
NEEDED_OF_USERS = ["is_staff", "is_active", "is_superuser", "groups", "email", "get_full_name"]


@checks.register("showup")
def times_and_database_will_do(**options: Any) -> Problems:
    if not settings.USE_TZ:
        yield Error("Showup needs time zones.", "Set USE_TZ = True.", id="showup.E002")
    if connection.vendor not in ("sqlite", "postgresql"):
        hint = "Make the default database PostgreSQL or SQLite."
        yield Error(f"Showup can't use {connection.display_name}.", hint, id="showup.E003")


@checks.register("showup", Tags.urls)
def the_pages_have_addresses(**options: Any) -> Problems:
    needed = {
        "admin:index": 'path("admin/", admin.site.urls)',
        "showup_schema": 'path("showup/", include("showup.urls"))',
    }
    if "accounts" in settings.SHOWUP_PARTS:
        needed["enter_code"] = 'path("admin/", include("accounts.urls")), before the admin\'s own'
    for name, line in needed.items():
        try:
            reverse(name)
        except NoReverseMatch:
            yield Error(f"No address is named {name}.", f"Add {line}.", id="showup.E004")


@checks.register("showup")
def users_can_be_staff(**options: Any) -> Problems:
    users = get_user_model()
    if lacking := [name for name in NEEDED_OF_USERS if not hasattr(users, name)]:
        hint = "Add them, as AbstractUser has them."
        yield Error(f"The user model lacks {', '.join(lacking)}.", hint, id="showup.E005")
    if "accounts" in settings.SHOWUP_PARTS and settings.AUTH_USER_MODEL != "auth.User":
        hint = "Leave out accounts=True, and keep your own logins."
        yield Error("Showup's accounts need Django's own user model.", hint, id="showup.E006")


@checks.register("showup")
def the_api_keeps_its_formats(**options: Any) -> Problems:
    written = [api_settings.DATE_FORMAT, api_settings.DATETIME_FORMAT, api_settings.TIME_FORMAT]
    read = [api_settings.DATE_INPUT_FORMATS, api_settings.DATETIME_INPUT_FORMATS]
    if set(written) - {ISO_8601, None} or any(ISO_8601 not in formats for formats in read):
        yield checks.Warning(
            "REST_FRAMEWORK changes how dates and times are written, in Showup's API too.",
            "Set those formats on your own fields. Showup's partners expect ISO 8601.",
            id="showup.W001",
        )


@checks.register(Tags.database)
def the_roles_are_ours(databases: Sequence[str] | None = None, **options: Any) -> Problems:
    """`migrate` asks this first. It would give a project's own group the patients' records."""
    if not databases or Group._meta.db_table not in connection.introspection.table_names():
        return
    namesakes = Group.objects.filter(name__in=ROLES)
    for group in namesakes.exclude(permissions__content_type__app_label__in=APPS):
        yield Error(
            f"The project has its own group called {group.name}, which is one of Showup's roles.",
            "Rename it, or its members would be given that role.",
            id="showup.E007",
        )
