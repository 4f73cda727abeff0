"""What lists, calls and pilots leave for the model to learn from."""

import pytest
from django.utils import timezone

from interventions.calls import Call, record_call
from interventions.models import Answer, Intervention, Pilot
from interventions.pilots.controls import weighted_controls
from interventions.pilots.lifecycle import stop_pilot
from risk.labels import SLOT_LOST
from risk.loading import load_everything
from risk.monitoring.learning import check_learning
from tests.clinic import appointment, night, send, staff, team, visit
from tests.piloting import DAILY, book, in_arm, running
from tests.risk.test_features import values

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
TOMORROW = "2027-03-11 10:00"


def history():
    return load_everything(SLOT_LOST).with_controls(weighted_controls())


def hold_out():
    return running(design=Pilot.Design.HOLD_OUT, one_control_in=5, **DAILY)


def all_attend(clock, ids):
    clock.move_to("2027-03-19 06:00")
    send(*({"appointment_id": id, "status": "attended"} for id in ids))


def test_a_control_and_its_successors_stand_for_those_who_were_called(clock):
    book(20, TOMORROW)
    pilot = hold_out()
    night()
    first, *others = (who.replace("p", "a") for who in in_arm(pilot, "control"))
    send({"appointment_id": first, "start": "2027-03-16 10:00"})
    send({"appointment_id": first, "start": "2027-03-17 10:00"})
    all_attend(clock, (f"a{n}" for n in range(20)))

    weights = dict(history().labels(timezone.now())["appointment", "weight"].rows())
    found = {f"a{n}": weights.get(appointment(f"a{n}").pk) for n in range(20)}
    assert {id: weight for id, weight in found.items() if weight} == dict.fromkeys(
        [first, *others], 5
    )
    assert sorted(set(weights.values())) == [1, 5]


@pytest.mark.parametrize(("day", "weights"), [(10, set()), (12, {5})])
def test_a_control_stands_for_nobody_if_the_pilot_ended_before_the_visit(clock, day, weights):
    book(20, TOMORROW)
    pilot = hold_out()
    night()
    clock.move_to(f"2027-03-{day} 09:00")
    stop_pilot(pilot, "Winter", at_once=True, by="test")
    assert set(weighted_controls()["weight"]) == weights


def test_saying_yes_to_a_caller_is_no_habit_of_confirming(clock):
    book(1, TOMORROW)
    send(visit("by themselves", "p0", "2027-03-24 10:00", confirmed_at="2027-03-09 10:00"))
    send(visit("later", "p0", "2027-04-01 10:00"))
    yes = Call(Intervention.Result.REACHED, {appointment("a0"): Answer.Kind.CONFIRMED})
    record_call(night().items.get(), yes, by=staff())
    assert values("later")["past_confirmations"] == 1
    assert (values("a0")["confirmed"], values("a0")["past_confirmations"]) == (1, 1)


@pytest.mark.parametrize(
    ("calls", "holds_out", "is_fine"), [(30, False, True), (200, False, False), (200, True, True)]
)
def test_monitoring_asks_for_a_hold_out_when_most_visits_are_listed(
    clock, calls, holds_out, is_fine
):
    send(*(visit(f"a{n}", f"p{n}") for n in range(220)))
    team(outreach_capacity=calls)
    if holds_out:
        hold_out()
    night()
    all_attend(clock, (f"a{n}" for n in range(220)))
    finding = check_learning(history(), timezone.now())
    assert finding.is_fine is is_fine
    assert ("hold-out" in finding.message) is ("North" in finding.message) is not is_fine
