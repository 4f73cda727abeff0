from datetime import timedelta

import pytest
from django.utils import timezone

from interventions.calls import AlreadyRecorded, Call, record_call, undo_call
from interventions.claims import CannotCall, claim, claim_next, release
from interventions.models import FollowUp, Intervention, WorkItem
from interventions.phones import numbers_of
from scheduling.merges import merge_patients
from tests.clinic import (
    appointment,
    at,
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
    with pytest.raises(AlreadyRecorded):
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


def test_next_gives_back_the_patient_in_hand(run):
    caller = staff()
    assert [next_for(run, caller), next_for(run, caller)] == ["p1", "p1"]


def test_next_goes_on_to_the_other_queue(run):
    assert claim_next(run, "investigate", by=staff()) == item()


def test_a_call_knows_when_it_began(run, clock):
    claim(item(), by=(caller := staff()))
    clock.advance(minutes=4)
    call = record_call(item(), Call("no_answer"), by=caller)
    assert round((call.made_at - call.started_at) / timedelta(minutes=1)) == 4
    assert record_call(item("p2"), Call("no_answer"), by=caller).started_at is None


def test_a_call_back_comes_first_when_it_is_due_and_uses_up_no_attempt(run, clock):
    team(most_attempts=2)
    caller = staff()
    record_call(item("p2"), Call("call_back", call_back_at=at("2027-03-10 09:00")), by=caller)
    assert listed(run) == ["p1", "p2"]
    clock.move_to("2027-03-10 09:01")
    assert listed(run) == ["p2", "p1"]
    assert next_for(run, caller) == "p2"
    record_call(item("p2"), Call("no_answer"), by=caller)
    assert item("p2").state == "open"


def test_a_call_back_on_the_day_of_the_visit_outlasts_the_window(clock):
    send(visit(start="2027-03-11 15:00"), visit("a2", "p2", "2027-03-11 15:00"))
    night()
    record_call(item(), Call("call_back", call_back_at=at("2027-03-11 09:00")), by=staff())
    clock.move_to("2027-03-11 06:00")
    assert listed(night()) == ["p1"]
    clock.move_to("2027-03-12 06:00")
    assert listed(night()) == []
    assert item().state == "expired"


def test_a_wrong_number_leads_to_the_next_until_none_is_left(run):
    send(visit(start=MONDAY, phone="0111", other_phone="0222"), visit("x", "twin", "2027-09-01"))
    send({"appointment_id": "x", "carer_phone": "0333"})
    merge_patients(patient("twin"), patient(), by="test")
    south, caller = night("South"), staff()
    for number in ("0111", "0222", "0333"):
        assert (next_for(run, caller), listed(south)) == ("p1", ["p1"])
        assert numbers_of(patient())[0].text == number
        record_call(item(), Call("wrong_number", phone=number), by=caller)
    assert (item().state, listed(south)) == ("done", [])


def test_the_number_that_worked_last_time_comes_first(run):
    send(visit(start=MONDAY, phone="0111", other_phone="0222"))
    record_call(item(), Call("reached", phone="0222"), by=staff())
    numbers = [(each.text, each.worked_last_time) for each in numbers_of(patient())]
    assert numbers == [("0222", True), ("0111", False)]


@pytest.mark.parametrize(
    "said",
    [
        {"result": "reached", "answer": "confirmed"},
        {"result": "reached", "answer": "cancel", "barriers": {"cost": "promised"}},
        {"result": "reached", "do_not_call_again": True},
        {"result": "wrong_number", "phone": "0111"},
        {"result": "voicemail"},
        {"result": "call_back", "call_back_at": at("2027-03-12 09:00")},
    ],
)
def test_undoing_a_call_leaves_things_as_if_it_had_not_been(run, clock, said):
    send(visit(start=MONDAY, phone="0111"))
    said, caller = dict(said), staff()
    answers = {appointment(): said.pop("answer")} if "answer" in said else {}
    undo_call(record_call(item(), Call(answers=answers, **said), by=caller), by=caller)
    assert (next_for(run, caller), item().attempts) == ("p1", 0)
    assert not FollowUp.objects.exists()
    assert Intervention.objects.get().undone_at
    clock.advance(days=1)
    assert decisions(night())["a1"] == "at_risk"


def test_undo_brings_back_the_wait_after_the_call_before(run):
    caller = staff()
    first = record_call(item(), Call("no_answer"), by=caller)
    undo_call(record_call(item(), Call("reached"), by=caller), by=caller)
    assert (item().state, item().retry_at) == ("open", first.made_at + timedelta(hours=2))


def test_only_your_own_last_call_can_be_undone_and_only_for_a_while(run, clock):
    ann, bo = map(staff, "ab")
    first = record_call(item(), Call("no_answer"), by=ann)
    with pytest.raises(CannotCall, match="your own"):
        undo_call(first, by=bo)
    second = record_call(item(), Call("no_answer"), by=bo)
    with pytest.raises(CannotCall, match="another call"):
        undo_call(first, by=ann)
    clock.advance(minutes=61)
    with pytest.raises(CannotCall, match="within an hour"):
        undo_call(second, by=bo)
    assert Intervention.objects.standing().count() == 2


def test_undo_leaves_an_earlier_opt_out_alone(run):
    night("South")
    caller = staff(clinics=("North", "South"))
    record_call(item(clinic="South"), Call("reached", do_not_call_again=True), by=caller)
    undo_call(record_call(item(), Call("reached", do_not_call_again=True), by=caller), by=caller)
    assert patient().opt_outs.known_at(timezone.now()).count() == 1


@pytest.mark.parametrize(
    ("news", "setting", "why"),
    [
        ({"video": True}, {"skips_video": True}, "video"),
        ({"video": True}, {}, "at_risk"),
        ({"admitted": True}, {}, "admitted"),
        ({"admitted": True}, {"skips_admitted": False}, "at_risk"),
    ],
)
def test_a_clinic_can_leave_out_video_visits_and_patients_in_hospital(news, setting, why):
    send(visit(**news), visit("a2", "p2"))
    rules(**setting)
    assert decisions(night()) == {"a1": why, "a2": "at_risk"}


def test_a_clinic_can_leave_out_a_provider():
    send(visit(provider="Home visits"), visit("a2", "p2"))
    rules().excluded_providers.add(appointment().provider)
    assert decisions(night()) == {"a1": "provider", "a2": "at_risk"}
