import pytest
from django.test import Client

from interventions.roles import ADMINISTRATOR, CALLER
from tests.accounts.logging_in import PASSWORD
from tests.clinic import send, staff, visit


@pytest.fixture
def caller(db, clock):
    send(visit())
    user = staff("carys", CALLER)
    user.set_password(PASSWORD)
    user.email = "carys@example.org"
    user.save()
    return user


@pytest.fixture
def administrator(caller):
    browser = Client()
    browser.user = staff("amara", ADMINISTRATOR, clinics=())
    browser.force_login(browser.user)
    return browser
