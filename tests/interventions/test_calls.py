import pytest

from interventions.calls import Call, record_call
from interventions.claims import CannotCall, claim, claim_next, release
from interventions.models import FollowUp, Intervention, WorkItem
from tests.clinic import appointment, decisions, listed, night, rules, send, staff, team, visit
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
MONDAY = "2027-03-15 10:00"


@pytest.fixture
def run(clock):
    send(
        visit(start=MONDAY), visit("a2", "p2", MONDAY), visit("south", start=MONDAY, clinic="South")
    )
    return night()


def item(patient="p1", clinic="North"):
    return WorkItem.objects.filter(patient__external_id=patient, team=team(clinic)).latest("pk")


def next_for(run, caller):
    claimed = claim_next(run, "outreach", by=caller)
    return claimed and claimed.patient.external_id


def test_callers_get_different_patients_and_an_abandoned_claim_expires(run, clock):
    ann, bo, cy = map(staff, "abc")
    assert [next_for(run, caller) for caller in (ann, bo, cy)] == ["p1", "p2", None]
    clock.advance(minutes=16)
    assert next_for(run, cy) == "p1"
    with pytest.raises(CannotCall, match="c is calling"):
        record_call(item(), Call("no_answer"), by=ann)


def test_a_call_that_outlasts_its_claim_is_still_recorded(run, clock):
    claim(item(), by=(caller := staff()))
    clock.advance(minutes=40)
    assert record_call(item(), Call("reached", note="Long call"), by=caller).made_by == caller


def test_a_caller_holds_one_patient_and_can_put_only_their_own_back(run):
    ann, bo = map(staff, "ab")
    claim(item(), by=ann)
    claim(item("p2"), by=ann)
    release(item("p2"), by=bo)
    assert (item().state, item("p2").caller) == ("open", ann)


def test_a_claim_locks_the_patient_for_every_team(run):
    night("South")
    claim(item(), by=staff("a"))
    with pytest.raises(CannotCall, match="Someone else"):
        claim(item(clinic="South"), by=staff("b"))


@pytest.mark.django_db(transaction=True)
def test_eight_callers_racing_never_get_the_same_patient():
    send(*(visit(f"a{n}", f"p{n}") for n in range(8)))
    run, callers = night(), [staff(f"caller{n}") for n in range(8)]
    claimed = together(*(lambda caller=caller: next_for(run, caller) for caller in callers))
    assert sorted(claimed) == [f"p{n}" for n in range(8)]


@pytest.mark.parametrize(
    ("news", "why"),
    [
        ({"status": "cancelled"}, "no longer booked"),
        ({"start": "2027-04-01 10:00"}, "no longer booked"),
        ({"patient_id": "p9"}, "no longer booked"),
        ({"clinic": "South"}, "another team"),
        ({"deceased": True}, "has died"),
        ({"do_not_contact": True}, "must not be contacted"),
        ({"confirmed_at": "2027-03-10 06:00"}, "has confirmed"),
    ],
)
def test_news_takes_a_patient_off_the_list_at_once_and_stops_the_call(run, news, why):
    on_an_open_page = item()
    send({"appointment_id": "a1", **news})
    assert listed(run) == ["p2"]
    with pytest.raises(CannotCall, match=why):
        claim(on_an_open_page, by=staff())


def test_no_answer_comes_back_later_up_to_the_limit(run, clock):
    caller = staff()
    record_call(item("p2"), Call("wrong_number"), by=caller)
    for _ in range(3):
        assert next_for(run, caller) == "p1"
        record_call(item(), Call("no_answer"), by=caller)
        assert next_for(run, caller) is None
        clock.advance(hours=2)
    assert next_for(run, caller) is None
    clock.advance(days=1)
    assert decisions(night()) == {"a1": "tried", "a2": "tried"}


def test_a_result_sent_twice_counts_once(run):
    record_call(item(), call := Call("no_answer"), by=(caller := staff()))
    with pytest.raises(CannotCall, match="already been recorded"):
        record_call(item(), call, by=caller)
    assert Intervention.objects.count() == 1


def test_reaching_a_patient_starts_a_cool_down_for_that_team_only(run, clock):
    south = night("South")
    record_call(item(), Call("reached", {appointment(): "confirmed"}), by=(caller := staff()))
    record_call(item("p2"), Call("no_answer"), by=caller)
    assert listed(south) == ["p1"]
    send(visit("new", start="2027-03-16 10:00"))
    clock.advance(days=1)
    assert decisions(night()) == {"a1": "confirmed", "new": "just_reached", "a2": "at_risk"}


def test_a_cancellation_taken_by_a_caller_is_a_request_until_the_source_agrees(run, clock):
    team(cooldown_days=0)
    record_call(item(), Call("reached", {appointment(): "cancel"}), by=staff())
    assert not FollowUp.objects.open().get().is_overdue

    clock.advance(hours=25)
    send(visit(start=MONDAY))
    assert decisions(night())["a1"] == "change_requested"
    assert appointment().status == "booked"
    assert FollowUp.objects.open().get().is_overdue

    send(visit(start=MONDAY, status="cancelled"))
    assert not FollowUp.objects.open().exists()


def test_an_opt_out_holds_for_every_team_whatever_an_import_says(run):
    south = night("South")
    record_call(item(), Call("reached", do_not_call_again=True), by=staff())
    send(visit(start=MONDAY, phone="0456", do_not_contact=False))
    assert listed(south) == []


def test_a_clinic_that_joins_another_team_leaves_the_old_list(run):
    rules(team=team("South"))
    assert listed(run) == []


def test_an_opt_out_stands_even_if_the_call_is_too_late_to_record(run):
    stale = item()
    claim(item(), by=staff("b"))
    with pytest.raises(CannotCall):
        record_call(stale, Call("reached", do_not_call_again=True), by=staff("a"))
    assert listed(run) == ["p2"]


def test_a_wrong_number_is_not_listed_again_until_it_changes(run):
    send(visit(start=MONDAY, phone="0123"))
    south = night("South")
    record_call(item(), Call("wrong_number", phone="0123"), by=staff())
    assert listed(south) == []
    send(visit(start=MONDAY, phone="0456"))
    assert listed(south) == ["p1"]


def test_a_visit_that_another_booking_replaces_leaves_the_list(run):
    send(visit("new", start="2027-04-01 10:00", rescheduled_from="a1"))
    send({"appointment_id": "a2", "rescheduled_from": "a2"})
    assert listed(run) == ["p2"]


def test_shadow_mode_empties_the_list_at_once(run):
    team(is_shadow=True)
    assert listed(run) == []
