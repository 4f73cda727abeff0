"""What staff meet by following links, with two tabs open, or after going back."""

from uuid import uuid4

import pytest
from django.contrib.auth.models import User

from interventions.calls import Call, record_call
from interventions.models import Decision, Intervention, WorkItem
from interventions.roles import ADMINISTRATOR, ANALYST, CALLER, FRONT_DESK, SUPERVISOR
from tests.clinic import (
    TODAY,
    appointment,
    command,
    night,
    past_visits,
    patient,
    send,
    staff,
    team,
    visit,
)
from tests.links import links_on, wander

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock", "two_clinics")]
MARKUP = "<img src=x>"
PAGES = "/admin/interventions/"


@pytest.fixture
def two_clinics(db, clock):
    for id, clinic in (("p1", "North"), ("p2", "Elmhurst")):
        odd = dict.fromkeys(["family_name", "provider", "visit_type", "specialty"], clinic + MARKUP)
        send(
            *past_visits(id, "no_show", "no_show", clinic=clinic, **odd),
            visit(f"{id}-today", id, f"{TODAY} 10:00", clinic=clinic, **odd),
            visit(f"{id}-next", id, clinic=clinic, **odd),
        )
    command("nightly")


def item(id="p1"):
    return WorkItem.objects.get(patient__external_id=id)


@pytest.mark.parametrize("role", [CALLER, FRONT_DESK, SUPERVISOR, ANALYST])
@pytest.mark.slow
def test_every_link_opens_and_shows_no_markup_and_no_other_clinic(client, role):
    colleague = staff("colleague", clinics=["North", "Elmhurst"])
    User.objects.update(first_name=MARKUP)
    for id in ("p1", "p2"):
        call = Call("reached", {appointment(f"{id}-next"): "move"}, note=f"{patient(id)}")
        record_call(item(id), call, by=colleague)
    client.force_login(staff("reader", role))
    pages = dict(wander(client))
    assert len(pages) > 5
    for address, page in pages.items():
        assert page.status_code == 200, address
        text = page.getvalue().decode()
        assert "Elmhurst" not in text, address
        assert MARKUP not in text or "csv" in page["Content-Type"], address


@pytest.mark.parametrize(
    ("page", "choice", "link"),
    [
        ("rebooking", "only", "/csv/"),
        ("daysheet", "clinic", "date=2027-03-09"),
        ("workitem", "team", "queue=outreach"),
    ],
)
def test_a_tab_keeps_its_clinic_when_another_tab_changes_clinic(client, page, choice, link):
    client.force_login(staff("both", SUPERVISOR, ["North", "Elmhurst"]))
    send(visit("miss", "p3", "2027-03-09 11:00", "no_show", family_name="Northey"))
    north, south = (
        team(name).pk if choice == "team" else team(name).clinics().get().pk
        for name in ("North", "Elmhurst")
    )
    client.get(f"{PAGES}{page}/", {choice: north})
    [address] = [each for each in links_on(client.get(f"{PAGES}{page}/")) if link in each]
    client.get(f"{PAGES}{page}/", {choice: south})
    shown = client.get(address).text
    assert "North&lt;img" in shown or "Northey" in shown


@pytest.mark.parametrize("page", ["workitem", "patientsearch"])
def test_a_saved_form_sent_again_with_other_details_says_so(client, page):
    client.force_login(staff())
    address = f"{PAGES}{page}/{item().pk if page == 'workitem' else patient().pk}/?ring=1"
    first = {"key": uuid4(), "result": "no_answer"}
    assert [client.post(address, first).status_code for _ in range(2)] == [302, 302]

    second = first | {"result": "reached", "note": "Rang straight back", "do_not_call_again": "on"}
    shown = client.post(address, second).text
    assert "saved already, with other details" in shown
    assert "Rang straight back" in shown
    assert Intervention.objects.get().result == "no_answer"
    assert patient().opt_outs.exists()


def test_a_month_later_the_list_still_says_who_was_on_it_and_why(client, clock):
    clock.advance(days=30)
    client.force_login(staff("admin", ADMINISTRATOR))
    send(visit("p1-next", status="no_show"))
    night()
    page = client.get(f"{PAGES}workitem/", {"team": team().pk, "date": TODAY})
    [(entry, explanation)] = page.context["rows"]
    assert entry.item.patient == patient()
    assert explanation.reasons[0] in page.text
    assert "Not called" in page.text
    decision = Decision.objects.get(appointment=appointment("p1-next"))
    assert explanation.reasons[0] in client.get(f"{PAGES}decision/{decision.pk}/change/").text

    send({"appointment_id": "p1-next", "deceased": True})
    assert client.get(f"{PAGES}workitem/", {"date": TODAY}).context["rows"] == []
