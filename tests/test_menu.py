import re

import pytest
from django.contrib import admin

from interventions.roles import ADMINISTRATOR, CALLER, SUPERVISOR
from showup.menu import MENU
from tests.clinic import send, staff, visit

pytestmark = pytest.mark.usefixtures("db", "clock")
SCHEDULES = "/admin/interventions/reminderrules/"


@pytest.fixture
def opens(client, db, clock):
    send(visit())

    def opens(role, address):
        client.force_login(staff(role.lower(), role))
        return client.get(address, follow=True)

    return opens


def entries(page):
    return [entry for group in page.context["sidebar_navigation"] for entry in group["items"]]


def current(page):
    [entry] = [entry for entry in entries(page) if entry["active"]]
    return entry["title"], [tab["title"] for tab in entry["tabs"]]


def test_each_page_is_real_and_in_the_menu_once():
    labels = [label for group in MENU.values() for entry in group for label in entry.pages]
    assert len(labels) == len(set(labels))
    assert set(labels) <= {model._meta.label_lower for model in admin.site._registry}


def test_a_caller_has_only_the_days_work(opens):
    titles = [entry["title"] for entry in entries(opens(CALLER, "/admin/"))]
    assert titles == ["Worklist", "Find a patient", "Follow-ups", "To rebook", "Waitlist"]


def test_pages_that_share_an_entry_are_tabs(opens):
    page = opens(ADMINISTRATOR, SCHEDULES)
    assert current(page) == ("Reminders", ["Channels", "Reminder schedules", "Wording"])
    assert f'<a href="{SCHEDULES}" aria-current="page">' in page.text


def test_an_entry_with_one_page_left_is_named_after_it(opens):
    page = opens(SUPERVISOR, SCHEDULES)
    assert current(page) == ("Reminder schedules", [])
    assert "/channel/" not in page.text


@pytest.mark.parametrize(
    ("address", "name"),
    [("auth/user", "Staff"), ("interventions/message", "Outbox"), ("scheduling/clinic", "Clinics")],
)
def test_the_header_and_title_use_the_menus_name(opens, address, name):
    page = opens(ADMINISTRATOR, f"/admin/{address}/").text
    assert re.search(rf"<title>\s*{name} \| Showup", page)
    assert f">{name}</span>" in re.search(r"<h1.*?</h1>", page, re.DOTALL)[0]
