from collections import Counter
from datetime import date, timedelta
from itertools import accumulate, islice

import polars as pl
import pytest
from django.db import IntegrityError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from interventions.arrivals import route_arrivals
from interventions.list_changes import CannotChange, add_to_list
from interventions.models import Enrolment, Intervention, Participant, Pilot
from interventions.pilots.blocks import are_controls
from interventions.pilots.choosing import choose
from interventions.pilots.lifecycle import CannotChangePilot, start_pilot, stop_pilot
from scheduling.merges import merge_patients, undo_merge
from scheduling.models import EngagementEvent
from tests.clinic import (
    TODAY,
    appointment,
    decisions,
    listed,
    night,
    past_visits,
    patient,
    rules,
    send,
    staff,
    team,
    visit,
)
from tests.piloting import APPROVAL, DAILY, arms, book, draft, in_arm, running

pytestmark = pytest.mark.usefixtures("db", "clock")


def visit_of(who):
    return who.replace("p", "a")


def next_night(clock, day, clinic="North"):
    clock.move_to(f"2027-03-{day} 06:00")
    return night(clinic)


@pytest.fixture
def pilot(db, clock):
    """Two calls a day, so the first round enrols 20 of the 24."""
    book(24)
    team(outreach_capacity=2)
    pilot = running()
    pilot.run = night()
    return pilot


@given(st.text(max_size=5), st.sampled_from([2, 5, 10]))
def test_blocks_keep_the_arms_level(seed, one_in):
    controls = accumulate(islice(are_controls(seed, "a", one_in), 200))
    assert all(abs(count - n / one_in) < 3 for n, count in enumerate(controls, start=1))


def test_every_place_has_the_same_chance_and_strata_differ():
    sequences = [tuple(islice(are_controls("s", str(n), 5), 30)) for n in range(3000)]
    assert all(0.17 < sum(place) / 3000 < 0.23 for place in zip(*sequences, strict=True))
    assert len(set(sequences)) > 2900


def test_nothing_is_enrolled_until_a_pilot_is_started_with_an_approval():
    book(4)
    pilot = draft()
    assert night().outreach == 0
    assert not Participant.objects.exists()
    with pytest.raises(IntegrityError, match="pilot_starts_with_an_approval"):
        Pilot.objects.filter(pk=pilot.pk).update(started_at=timezone.now())


def test_a_round_enrols_twice_the_weeks_capacity_and_calls_one_arm_day_by_day(pilot, clock):
    assert len(arms(pilot)) == 20
    assert abs(len(in_arm(pilot, "call")) - 10) <= 1
    assert len(listed(pilot.run)) == 2
    assert set(listed(pilot.run)) <= set(in_arm(pilot, "call"))
    assert Counter(decisions(pilot.run).values())["pilot"] == 2
    assert (pilot.rounds.get().booked, pilot.rounds.get().eligible) == (24, 24)
    assert set(listed(next_night(clock, 11))) <= set(in_arm(pilot, "call"))
    assert pilot.rounds.count() == 1


def test_the_highest_risks_are_the_ones_enrolled():
    book(2)
    send(*past_visits("keen", *["attended"] * 3), visit("k", "keen", "2027-03-18 10:00"))
    team(outreach_capacity=0, outreach_by_weekday={"Wed": 1})
    pilot = running()
    night()
    assert set(arms(pilot)) == {"p0", "p1"}


def test_the_whole_call_arm_is_no_training_label_and_controls_are(pilot):
    events = EngagementEvent.objects.filter(kind="listed")
    assert sorted(events.values_list("patient__external_id", flat=True)) == in_arm(pilot, "call")


def test_a_control_enters_neither_queue_of_any_team_and_staff_cannot_add_them(pilot, clock):
    control = in_arm(pilot, "control")[0]
    send(
        visit("near", control, "2027-03-12 10:00"),
        visit("far", control, "2027-03-12 11:00", clinic="South"),
    )
    rules(deviation_threshold=0, fewest_visits=0)
    assert decisions(next_night(clock, 11))["near"] == "control"
    assert decisions(night("South")) == {"far": "control"}
    with pytest.raises(CannotChange, match="usual reminder alone"):
        add_to_list(appointment("near"), "Worried", by=staff())


def test_the_arm_survives_a_new_score_a_move_and_a_booking_at_another_clinic(clock):
    book(8)
    send(visit("s", "other", clinic="South"))
    pilot = running("North", "South")
    night()
    before = arms(pilot)
    send(
        *(visit(visit_of(who), who, "2027-03-25 10:00") for who in before),
        *(visit(f"s-{who}", who, "2027-03-26 10:00", clinic="South") for who in before),
    )
    rules("South", risk_threshold=0)
    next_night(clock, 17)
    night("South")
    assert arms(pilot) == before
    assert Enrolment.objects.count() == 24
    first = Enrolment.objects.filter(is_first=True)
    assert set(first.values_list("appointment__day", "appointment__status")) == {
        (date(2027, 3, 18), "rescheduled")
    }


def test_a_patient_whose_number_goes_dead_is_not_called_and_stays_enrolled(pilot, clock):
    who = listed(pilot.run)[0]
    send(visit(visit_of(who), who, "2027-03-18 10:00", phone="+447700900123"))
    Intervention.objects.create(
        patient=patient(who),
        result="wrong_number",
        phone=patient(who).phone,
        made_at=timezone.now(),
        made_by=staff(),
    )
    assert decisions(next_night(clock, 11))[visit_of(who)] == "wrong_number"
    assert appointment(visit_of(who)).enrolment.participant.arm == "call"


def test_two_records_merged_across_the_arms_keep_both_and_are_not_called(pilot, clock):
    called, control = in_arm(pilot, "call")[0], in_arm(pilot, "control")[0]
    before = arms(pilot)
    merge_patients(patient(control), patient(called), by="test")
    send(visit("later", called, "2027-03-25 10:00"))
    assert decisions(next_night(clock, 11))[visit_of(called)] == "control"
    next_night(clock, 17)
    assert arms(pilot).items() >= before.items()
    assert not Enrolment.objects.filter(appointment=appointment("later")).exists()


def test_an_arm_stays_with_its_visit_when_a_merge_is_undone(clock):
    book(6)
    send(*(visit(f"old{n}", f"q{n}", "2026-01-05 10:00", "no_show") for n in range(6)))
    merges = [merge_patients(patient(f"p{n}"), patient(f"q{n}"), by="test") for n in range(6)]
    running()
    night()
    for merge in merges:
        undo_merge(merge, by="test")
    controls = Enrolment.objects.filter(participant__arm="control")
    decided = decisions(next_night(clock, 16))
    assert {decided[each.appointment.external_id] for each in controls} == {"control"}


@pytest.mark.parametrize("overlap", [timedelta(0), timedelta(minutes=1)])
def test_a_patient_is_in_one_pilot_at_a_time(pilot, overlap):
    # With an overlap, South's night began first but North's enrolled first.
    Participant.objects.update(randomised_at=timezone.now() + overlap)
    send(*(visit(f"s{n}", f"p{n}", "2027-03-18 11:00", clinic="South") for n in range(24)))
    other = running("South")
    night("South")
    assert len(arms(other)) == 4
    assert not set(arms(other)) & set(arms(pilot))


def test_a_rerun_and_a_replay_enrol_nobody(pilot, clock):
    pilot.run.delete()
    night()
    clock.move_to("2027-03-18 06:00")
    night(day=date(2027, 3, 17))
    assert (pilot.rounds.count(), Enrolment.objects.count()) == (1, 20)


def test_a_missed_round_is_made_up_with_the_calls_that_are_left(clock):
    book(24)
    team(outreach_capacity=2)
    pilot = running()
    next_night(clock, 15)
    assert (pilot.rounds.get().day, len(arms(pilot))) == (TODAY, 8)


def test_a_weekly_pilot_waits_for_its_weekday(clock):
    book(4, "2027-03-23 10:00")
    pilot = running(weekday=0)
    night()
    assert not arms(pilot)
    next_night(clock, 13)  # Saturday's run makes Monday's list.
    assert len(arms(pilot)) == 4


def test_patients_still_to_be_called_take_up_the_next_rounds_room(clock):
    book(30, "2027-03-24 10:00")
    team(outreach_capacity=2)
    pilot = running()
    night()
    waiting = len(in_arm(pilot, "call"))
    next_night(clock, 17)
    assert len(arms(pilot)) == 20 + 2 * max(0, 10 - waiting)


def test_a_pilots_patient_comes_before_a_higher_risk_by_night_and_by_day(pilot, clock):
    team(settle_days=0)
    before = listed(pilot.run)
    send(*past_visits("risky", *["no_show"] * 6), visit("r", "risky", "2027-03-12 10:00"))
    route_arrivals()
    assert decisions(pilot.run)["r"] == "over_capacity"
    assert listed(pilot.run) == before
    assert decisions(next_night(clock, 11))["r"] == "over_capacity"


def test_a_hold_out_leaves_one_in_ten_uncalled_and_fills_the_list():
    book(40, "2027-03-12 10:00")
    team(outreach_capacity=18)
    pilot = running(design="hold_out", one_control_in=10, **DAILY)
    run = night()
    controls = in_arm(pilot, "control")
    assert len(arms(pilot)) == 20
    assert 1 <= len(controls) <= 3
    assert len(listed(run)) == 18
    assert not set(listed(run)) & set(controls)


def test_enrolment_closes_at_the_planned_size_and_the_pilot_ends_after_its_last_visit(clock):
    book(12)
    pilot = running(planned_patients=6)
    night()
    control = in_arm(pilot, "control")[0]
    send(visit("after", control, "2027-03-22 10:00"))
    assert decisions(next_night(clock, 18))["after"] == "control"
    assert (len(arms(pilot)), Pilot.objects.get().state) == (6, "following")
    assert decisions(next_night(clock, 19))["after"] == "at_risk"
    assert Pilot.objects.get().state == "ended"


def test_enrolment_closes_after_its_last_day(clock):
    book(2, "2027-03-25 10:00")
    running(last_day=TODAY + timedelta(days=6))
    next_night(clock, 17)
    assert (Participant.objects.count(), Pilot.objects.get().state) == (0, "ended")


def test_stopping_at_once_frees_the_controls_and_keeps_the_enrolments(pilot, clock):
    stop_pilot(pilot, "Safety concern", at_once=True, by="admin")
    team(outreach_capacity=30)
    assert len(listed(next_night(clock, 16))) == 24
    assert Enrolment.objects.count() == 20


def test_a_team_is_in_one_pilot_at_a_time_and_not_in_shadow_mode(pilot):
    with pytest.raises(CannotChangePilot, match="one pilot at a time"):
        start_pilot(draft(), APPROVAL, by="test")
    send(visit("s", "other", clinic="South"))
    team("South", is_shadow=True)
    with pytest.raises(CannotChangePilot, match="shadow mode"):
        running("South")


@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2), st.integers(0, 60)), max_size=25),
    st.integers(0, 20),
)
def test_against_the_rule_each_way_of_choosing_picks_its_own_best_and_as_many(rows, count):
    schema = {"risk": pl.Float64, "misses": pl.Int64, "lead_days": pl.Int64}
    visits = pl.DataFrame(rows, schema, orient="row").with_row_index("appointment")
    visits = visits.with_columns(person="appointment", day=TODAY, risk_threshold=0.0)
    chosen = choose(visits, count, against_rule=True)
    picks = chosen["by_model"].sum()
    assert chosen["by_rule"].sum() == picks
    assert min(count, len(rows)) - 1 <= len(chosen) <= count
    best = sorted((risk for risk, _, _ in rows), reverse=True)[:picks]
    assert sorted(chosen.filter("by_model")["risk"], reverse=True) == best
    by_rule = [(misses > 0, lead) for _, misses, lead in rows]
    picked = [by_rule[n] for n in chosen.filter("by_rule")["appointment"]]
    assert sorted(picked, reverse=True) == sorted(by_rule, reverse=True)[:picks]


def test_a_comparison_with_the_rule_enrols_those_whom_only_the_rule_would_call():
    book(3)
    early = {"booked_at": "2026-06-01 09:00"}
    past = past_visits("keen", "no_show", *["attended"] * 9)
    send(*past, visit("k", "keen", "2027-03-18 10:00", **early))
    team(outreach_capacity=0, outreach_by_weekday={"Wed": 1})
    running(design="rule")
    night()
    picked = Enrolment.objects.values_list("appointment__external_id", "by_model", "by_rule")
    assert sorted(picked) == [("a0", True, False), ("k", False, True)]
