import pytest
from django.test import Client

from interventions.roles import ADMINISTRATOR
from scheduling.models import Source, WatchedFolder
from tests.clinic import ZONE, staff


@pytest.fixture(autouse=True)
def _on_the_test_clock(db, clock):
    pass


@pytest.fixture
def administrator():
    browser = Client()
    browser.force_login(staff("ada", ADMINISTRATOR))
    return browser


@pytest.fixture
def inbox(settings, tmp_path):
    settings.WATCHED_ROOT = str(tmp_path / "root")
    (path := tmp_path / "root" / "pas").mkdir(parents=True)
    source = Source.objects.get_or_create(name="pas", defaults={"timezone": ZONE})[0]
    WatchedFolder.objects.create(source=source, name="pas")
    return path
