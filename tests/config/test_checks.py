import re

import pytest
from django.conf import global_settings
from django.contrib.auth.models import Group, Permission
from django.core.checks import run_checks
from django.db import connection

from interventions.roles import ADMINISTRATOR, APPS, create_roles
from scheduling.apps import the_apps_have_their_settings
from showup.project import add_showup
from tests.clinic import ROOT

urlpatterns = []


def ours(**options):
    found = [each for each in run_checks(**options) if each.id.startswith("showup.")]
    assert all(each.hint for each in found)
    return {each.id.removeprefix("showup.") for each in found}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("USE_TZ", False, "E002"),
        ("ROOT_URLCONF", __name__, "E004"),
        ("AUTH_USER_MODEL", "scheduling.Patient", "E005"),
        ("AUTH_USER_MODEL", "scheduling.Patient", "E006"),
        ("REST_FRAMEWORK", {"DATETIME_FORMAT": "%d/%m/%Y"}, "W001"),
        ("PUBLIC_URL", "http://showup.example.org", "W102"),
        ("WATCHED_ROOT", "/no/such/folder", "W103"),
        ("MESSAGE_STORAGE", "django.contrib.messages.storage.fallback.FallbackStorage", "W105"),
        ("METRICS_TOKEN", "short", "W106"),
        ("METRICS_TOKEN", "x" * 20, "W107"),
    ],
)
def test_a_mistaken_setting_is_named_with_a_hint(settings, name, value, expected):
    settings.PUBLIC_URL, options = "https://showup.example.org", {"tags": ["showup"]}
    assert expected not in ours(include_deployment_checks=True, **options)
    setattr(settings, name, value)
    assert expected in ours(include_deployment_checks=True, **options)


def test_a_log_handler_without_our_formatter_is_named():
    """Here it is pytest's. test_settings.py shows that production has none."""
    assert "W104" in ours(include_deployment_checks=True, tags=["showup"])


@pytest.mark.django_db
def test_a_projects_own_group_is_not_taken_for_a_role():
    assert not ours(tags=["database"], databases=["default"])
    Group.objects.get_or_create(name="Administrator")[0].permissions.clear()
    assert ours(tags=["database"], databases=["default"]) == {"E007"}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs DATABASE_URL")
@pytest.mark.django_db
def test_an_untuned_postgresql_is_named():
    options = {"tags": ["database"], "databases": ["default"], "include_deployment_checks": True}
    assert not ours(**options)
    connection.cursor().execute("SET LOCAL jit = on")
    assert ours(**options) == {"W109"}


def test_what_a_project_has_chosen_is_kept():
    theirs = {
        "INSTALLED_APPS": ["unfold", "django.contrib.admin", "django.contrib.humanize"],
        "DATABASES": {"default": {"ENGINE": "sqlite3", "OPTIONS": {"timeout": 5}}},
        "CELERY_BEAT_SCHEDULE": {"theirs": {}},
        "UNFOLD": {"SITE_TITLE": "Hospital"},
        "PUBLIC_URL": "https://example.org",
    }
    add_showup(theirs)
    assert theirs["INSTALLED_APPS"].count("django.contrib.humanize") == 1
    assert "unfold" not in theirs["INSTALLED_APPS"]
    assert theirs["DATABASES"]["default"]["OPTIONS"]["timeout"] == 5
    assert {"theirs", "start due runs"} < theirs["CELERY_BEAT_SCHEDULE"].keys()
    assert not theirs["CELERY_TASK_ALWAYS_EAGER"]
    assert (theirs["UNFOLD"]["SITE_TITLE"], theirs["PUBLIC_URL"]) == (
        "Hospital",
        "https://example.org",
    )
    assert not any(name.startswith(("AXES_", "AUTHENTICATION_")) for name in theirs)


def test_apps_listed_without_their_settings_say_what_to_add(settings):
    del settings.SHOWUP_PARTS
    assert "add_showup" in next(the_apps_have_their_settings()).hint


@pytest.mark.django_db
def test_without_our_accounts_no_role_manages_users_and_a_projects_additions_stay(settings):
    settings.SHOWUP_PARTS = []
    group = Group.objects.get_or_create(name=ADMINISTRATOR)[0]
    group.permissions.set(Permission.objects.filter(codename="view_session"))
    create_roles("default")
    granted = set(group.permissions.values_list("codename", flat=True))
    assert {"view_session", "view_workitem"} < granted
    assert "change_user" not in granted


def test_the_apps_read_no_setting_that_only_this_project_has():
    sources = [
        path for app in (*APPS, "accounts", "privacy") for path in (ROOT / app).rglob("*.py")
    ]
    read = {
        name
        for path in sources
        for name in re.findall(r"\bsettings\.([A-Z_]+)\b", path.read_text())
    }
    theirs = {"INSTALLED_APPS": [], "DATABASES": {"default": {"ENGINE": ""}}}
    add_showup(theirs, accounts=True, privacy=True)
    assert "TICK_SECONDS" in read
    assert read - {*theirs, *dir(global_settings)} == set()
