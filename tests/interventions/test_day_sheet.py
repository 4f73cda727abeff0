import pytest

from scheduling.models import Outcome
from tests.clinic import appointment, night, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
SHEET = "/admin/interventions/daysheet/"


@pytest.fixture
def desk(client, clock):
    send(
        visit(start="2027-03-11 09:00", family_name="Early"),
        visit("a2", "p2", "2027-03-11 16:00", family_name="Later"),
        visit("a3", "p3", "2027-03-11 10:00", family_name="Southern", clinic="South"),
        visit("a4", "p4", "2027-03-12 10:00", family_name="Tomorrow"),
    )
    night()
    clock.move_to("2027-03-11 09:30")
    client.force_login(staff("desk", "Front desk"))
    return client


def mark(desk, id, status, was="booked"):
    address = f"{SHEET}{appointment(id).pk}/mark/"
    return desk.post(address, {"status": status, "was": was}, headers={"HX-Request": "true"})


def test_it_shows_the_clinics_own_day_in_order_and_no_risk(desk):
    page = desk.get(SHEET)
    assert [str(visit.patient) for visit in page.context["visits"]] == ["Early", "Later"]
    assert "South" not in page.text
    assert "Risk" not in page.text
    assert desk.get(f"{SHEET}?clinic={appointment('a3').clinic_id}").status_code == 404


@pytest.mark.parametrize("status", ["attended", "attended_late", "no_show"])
def test_a_mark_is_an_outcome_and_can_be_cleared(desk, status):
    assert "1 to mark" in mark(desk, "a1", status).text
    assert (Outcome.objects.get().status, Outcome.objects.get().batch.actor) == (status, "desk")
    assert "2 to mark" in mark(desk, "a1", "booked", was=status).text


def test_tonights_file_does_not_undo_a_mark(desk):
    mark(desk, "a1", "attended")
    send(visit(start="2027-03-11 09:00"))
    assert appointment().status == "attended"


def test_nobody_misses_a_visit_that_has_not_begun(desk):
    assert "time has not come" in mark(desk, "a2", "no_show").text
    assert "day has not come" in mark(desk, "a4", "attended").text
    assert not Outcome.objects.exists()
    mark(desk, "a2", "attended")
    assert appointment("a2").status == "attended"


def test_a_page_left_open_does_not_overwrite_news(desk):
    send({"appointment_id": "a1", "status": "cancelled"})
    assert "changed after the page was opened" in mark(desk, "a1", "no_show").text
    assert appointment().status == "cancelled"


def test_another_clinics_visit_can_not_be_marked(desk):
    assert mark(desk, "a3", "attended").status_code == 404
