import pytest

from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.list_changes import CannotChange, add_to_list, remove_from_list
from interventions.models import ListChange, WorkItem
from tests.clinic import (
    appointment,
    decisions,
    listed,
    night,
    patient,
    rules,
    send,
    staff,
    team,
    visit,
)

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
MONDAY, FAR_OFF = "2027-03-15 10:00", "2027-04-20 10:00"


@pytest.fixture
def run(clock):
    send(visit(start=MONDAY), visit("far", "p2", FAR_OFF), visit("a3", "p3", MONDAY))
    team(outreach_capacity=1)
    return night()


def test_an_added_patient_comes_first_and_stays_until_called(run, clock):
    item = add_to_list(appointment("far"), "The doctor is worried", by=(caller := staff()))
    assert listed(run) == ["p2", "p1"]
    assert appointment("far").events.get().kind == "listed"

    clock.advance(days=1)
    assert listed(night()) == ["p2"], "and counts against capacity"
    record_call(item, Call("reached", note="Fine"), by=caller)
    clock.advance(days=1)
    assert listed(night()) == ["p1"]


def test_adding_leaves_the_nights_own_decision_on_record(run):
    add_to_list(appointment("a3"), "Asked for a reminder", by=staff())
    assert listed(night()) == ["p3", "p1"]
    assert decisions(run)["a3"] == "over_capacity"


def test_adding_a_second_visit_keeps_one_place(run):
    send(visit("later", start=FAR_OFF))
    add_to_list(appointment("later"), "Ask about both", by=staff())
    assert WorkItem.objects.count() == 1


def test_staff_can_overrule_a_wait_or_an_exclusion(run):
    send(visit("new", "p4", MONDAY, booked_at="2027-03-10 05:00", video=True))
    rules(skips_video=True)
    add_to_list(appointment("new"), "First video visit", by=staff())
    assert "p4" in listed(run)


@pytest.mark.parametrize(
    ("news", "why"),
    [
        ({"deceased": True}, "has died"),
        ({"do_not_contact": True}, "must not be contacted"),
        ({"status": "cancelled"}, "no longer booked"),
    ],
)
def test_staff_can_not_overrule_the_patient_or_the_diary(run, news, why):
    send({"appointment_id": "far", **news})
    with pytest.raises(CannotChange, match=why):
        add_to_list(appointment("far"), "Please", by=staff())
    assert (WorkItem.objects.count(), ListChange.objects.count()) == (1, 0)


def test_a_change_needs_a_reason(run):
    with pytest.raises(CannotChange, match="Give a reason"):
        remove_from_list(WorkItem.objects.get(), "  ", by=staff())
    assert listed(run) == ["p1"]


def test_a_patient_taken_off_stays_off_until_added_again(run, clock):
    remove_from_list(WorkItem.objects.get(), "Seen on the ward", by=(caller := staff()))
    assert listed(run) == []
    clock.advance(days=1)
    assert decisions(run := night()) == {"a1": "removed", "a3": "at_risk"}
    add_to_list(appointment(), "Sent home", by=caller)
    assert listed(run) == ["p1", "p3"]
    assert [change.kind for change in ListChange.objects.all()] == ["removed", "added"]


def test_taken_off_and_added_on_one_day_is_listed_once(run):
    remove_from_list(WorkItem.objects.get(), "A slip", by=(caller := staff()))
    add_to_list(appointment(), "Put back", by=caller)
    assert listed(run) == listed(night()) == ["p1"]


def test_a_patient_on_the_phone_to_someone_else_can_not_be_taken_off(run):
    claim(WorkItem.objects.get(), by=staff("a"))
    with pytest.raises(CannotChange, match="a is calling"):
        remove_from_list(WorkItem.objects.get(), "No need", by=staff("b"))


def test_both_are_done_from_the_pages(run, client):
    client.force_login(staff())
    page = f"/admin/interventions/patientsearch/{patient('p2').pk}/"
    client.post(page + "list/", {"visit": appointment("far").pk, "reason": "Lives alone"})
    assert "Added by caller: Lives alone" in client.get("/admin/interventions/workitem/").text
    card = f"/admin/interventions/workitem/{WorkItem.objects.latest('pk').pk}/"
    assert "Lives alone" in client.get(card).text
    client.post(card + "remove/", {"reason": "Daughter will bring her"})
    assert listed(run) == ["p1"]
    assert "Daughter will bring her" in client.get(page).text
