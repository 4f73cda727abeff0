"""Each figure's definition, from real imports and calls."""

from datetime import date

import pytest

from interventions.calls import Call, record_call, record_unlisted_call, undo_call
from interventions.claims import claim
from interventions.list_changes import add_to_list, remove_from_list
from interventions.models import WorkItem
from interventions.reports import figures
from interventions.reports.disclosure import publishable
from interventions.reports.figures import Visits
from interventions.reports.forms import period_named, today_at
from interventions.reports.periods import Period
from interventions.reports.status import calls_today
from interventions.reports.tallies import tallies_for
from risk.labels import NHS_DNA, SLOT_LOST
from scheduling.models import Clinic
from tests.clinic import appointment, night, patient, rules, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
SPRING = Period(date(2027, 2, 1), date(2027, 3, 31))


def counted(policy=SLOT_LOST):
    return tallies_for(list(Clinic.objects.all()), SPRING, policy)


def past(id, status, start="2027-03-02 10:00", **more):
    return visit(id, f"p-{id}", start, status, **more)


def listed(*ids, start="2027-03-11 10:00"):
    send(*(visit(id, id, start) for id in ids))
    rules(risk_threshold=0)
    night()
    return staff()


def item(id):
    return WorkItem.objects.filter(patient=patient(id)).last()


def called_off(id, at, status="cancelled"):
    return visit(id, id, status=status, changed_at=at, changed_by="patient")


def fates():
    return {fate: n.listed for fate, n in figures.split(counted().visits, "fate").items() if fate}


def test_the_policy_decides_what_is_a_miss_and_unknowns_are_neither():
    cancelled = {"changed_by": "patient", "duration_minutes": 30}
    send(
        past("kept", "attended", duration_minutes=20),
        past("absent", "no_show", duration_minutes=60),
        past("no length", "late_not_seen"),
        past("late notice", "cancelled", changed_at="2027-03-02 08:00", **cancelled),
        past("good notice", "cancelled", changed_at="2027-02-20 08:00", **cancelled),
        past("walk-in", "attended", walk_in="true"),
        past("unknown", "booked"),
        past("today", "booked", "2027-03-10 05:00"),
    )
    total = figures.total(counted().visits)
    assert (total.visits, total.kept, total.missed, total.unknown) == (7, 1, 3, 1)
    assert (total.miss_rate, total.left_out, total.hours_lost, total.no_length) == (0.75, 2, 1.5, 1)
    assert figures.total(counted(NHS_DNA).visits).missed == 2


def test_weekday_and_hour_are_the_clinics_own():
    send(past("a", "no_show", "2027-03-01 08:30"), zone="Pacific/Auckland")
    send(
        past("b", "no_show", "2027-03-01 08:30", clinic="West"),
        {"appointment_id": "c", "clinic": "West", "start": "2027-03-01", "status": "attended"},
        source="other",
        zone="America/Los_Angeles",
    )
    visits = counted().visits
    assert {day: n.visits for day, n in figures.by_weekday(visits).items()} == {1: 3}
    assert {h: n.visits for h, n in figures.by_number(visits, "hour").items()} == {8: 2, None: 1}
    assert {d: n.visits for d, n in figures.by_number(visits, "lead").items()} == {29: 2, None: 1}


def test_a_week_with_no_visits_is_a_gap_and_not_a_zero():
    send(past("a", "no_show", "2027-03-02 10:00"), past("b", "attended", "2027-02-16 10:00"))
    weeks = figures.over_time(counted().visits, Period(date(2027, 2, 1), date(2027, 3, 9)))
    assert [n.miss_rate for n in weeks.values()] == [None, None, 0, None, 1, None]
    assert list(weeks)[-1] == Period(date(2027, 3, 8), date(2027, 3, 9))


def test_reach_rate_and_minutes_come_from_standing_calls_that_staff_made(clock):
    caller = listed("a", "b", "c", "d", "e")
    for id, minutes, result in [("a", 6, "reached"), ("b", 2, "no_answer"), ("c", 90, "voicemail")]:
        claim(item(id), by=caller)
        clock.advance(minutes=minutes)
        barriers = {"cost": "given"} if result == "reached" else {}
        record_call(item(id), Call(result, barriers=barriers), by=caller)
    mistake = record_call(item("d"), Call("reached", barriers={"cost": "none"}), by=caller)
    undo_call(mistake, by=caller)
    record_call(item("d"), Call("no_answer"), by=caller)
    record_call(item("e"), Call("reached", is_inbound=True), by=caller)
    clock.move_to("2027-03-11 06:00")

    calls = figures.sum_calls(counted().calls)
    assert (calls.made, calls.reach_rate, calls.inbound) == (4, 0.25, 1)
    assert (calls.timed, calls.minutes_each) == (2, pytest.approx(4, abs=0.1))
    assert calls.barriers == {("cost", "given"): 1}


def test_a_call_about_two_clinics_counts_once(clock):
    send(visit(), visit("a2", clinic="South"))
    record_unlisted_call(patient(), Clinic.objects.all(), Call("reached"), by=staff())
    clinics = Clinic.objects.order_by("pk")
    assert [calls_today([clinic])["made"] for clinic in clinics] == [1, 0]
    clock.move_to("2027-03-11 06:00")
    each = [figures.sum_calls(tallies_for([c], SPRING, SLOT_LOST).calls).made for c in clinics]
    assert each == [1, 0]
    assert figures.sum_calls(counted().calls).made == 1


def test_figures_stop_at_the_stated_day_in_every_time_zone(clock):
    send(past("north", "attended"))
    late = past("late", "no_show", "2027-03-10 10:00", clinic="East")
    send(past("east", "attended", clinic="East"), late, source="east", zone="Australia/Sydney")
    clock.move_to("2027-03-10 15:00")
    clinics = list(Clinic.objects.all())
    period = period_named("this-month", today_at(clinics))
    total = figures.total(tallies_for(clinics, period, SLOT_LOST).visits)
    assert (period.last, total.kept, total.missed) == (date(2027, 3, 9), 2, 0)


def test_only_a_visit_that_nobody_got_to_expires_unworked(clock):
    caller = listed("reached", "rang", "tried", "off", "confirmed", "removed", "left", "too late")
    record_call(item("reached"), Call("reached"), by=caller)
    record_call(item("rang"), Call("reached", is_inbound=True), by=caller)
    record_call(item("tried"), Call("no_answer"), by=caller)
    remove_from_list(item("removed"), "Seen on the ward", by=caller)
    clock.move_to("2027-03-10 15:00")
    send(called_off("off", "2027-03-10 14:00"))
    send(visit("confirmed", "confirmed", confirmed_at="2027-03-10 14:00"))
    clock.move_to("2027-03-11 09:30")
    send(called_off("too late", "2027-03-11 09:00"))
    clock.move_to("2027-03-12 06:00")
    assert fates() == {
        "reached": 1,
        "rang_us": 1,
        "tried": 1,
        "called_off": 1,
        "not_needed": 2,
        "expired": 2,
    }


def test_a_visit_that_is_listed_again_has_one_fate(clock):
    caller = listed("again", "added", "opted out", start="2027-03-15 10:00")
    send(visit("opted out", "opted out", "2027-03-15 10:00", do_not_contact="true"))
    rules(risk_threshold=1)
    clock.move_to("2027-03-11 06:00")
    night()
    assert item("again").state == "expired"
    clock.move_to("2027-03-12 06:00")
    night()
    for id in ("again", "added"):
        add_to_list(appointment(id), "Asked by the doctor", by=caller)
    record_call(item("again"), Call("reached"), by=caller)
    clock.move_to("2027-03-16 06:00")
    assert fates() == {"reached": 1, "expired": 1, "not_needed": 1}


def test_a_slot_is_released_when_the_source_agrees_with_a_call_made_ahead(clock):
    caller = listed("cancels", "moves", "ignored", "wavers", "unasked", "undone", "too late")

    def says(id, kind):
        call = Call("reached", {appointment(id): kind})
        return record_unlisted_call(patient(id), Clinic.objects.all(), call, by=caller)

    for id in ("cancels", "ignored", "wavers", "too late"):
        says(id, "cancel")
    says("moves", "move")
    says("wavers", "confirmed")
    undo_call(says("undone", "cancel"), by=caller)
    clock.move_to("2027-03-10 20:00")
    send(*(called_off(id, "2027-03-10 12:00") for id in ("cancels", "wavers", "unasked", "undone")))
    send(visit("moves", "moves", "2027-04-06 10:00"))
    clock.move_to("2027-03-12 06:00")
    send(called_off("too late", "2027-03-11 16:00"))
    assert figures.total(counted().visits).released == 2


def test_groups_use_the_details_held_on_the_day():
    send(past("a", "no_show", birth_date="2009-03-03", insurance="self_pay", deprivation="3"))
    send(visit("later", "p-a", insurance="commercial"))
    names = [list(figures.split(counted().visits, by)) for by in ("age", "insurance", "sex")]
    assert names == [["0 to 17"], ["Self Pay"], [None]]


def test_many_visits_by_a_few_patients_are_still_a_small_group():
    rows = [
        visit(f"{sex}{n}", f"{sex}{n % patients}", "2027-03-02 10:00", status, sex=sex)
        for sex, patients in [("f", 40), ("m", 19)]
        for n, status in enumerate(["attended", "no_show"] * 60)
    ]
    send(*rows)
    groups = figures.split(counted().visits, "sex")
    assert [len(publishable({name: groups[name]})) for name in ("F", "M")] == [1, 0]


def group(kept, missed, listed=0, reached=0):
    return Visits(
        kept + missed, kept, missed, listed=listed, reached=reached, patient_bits=2**40 - 1
    )


@pytest.mark.parametrize(
    ("small", "shown"),
    [
        ({}, ["a", "b", "c"]),
        ({"x": group(5, 1)}, ["a", "b"]),
        ({"x": group(1, 0), "y": group(0, 1)}, ["a", "b"]),
        ({"x": group(300, 2), "y": group(300, 1)}, ["a", "b"]),
        ({"x": group(60, 8), "y": group(60, 8)}, ["a", "b", "c"]),
    ],
)
def test_what_is_hidden_adds_up_to_several_groups_that_are_large_together(small, shown):
    groups = {"a": group(900, 90), "b": group(500, 50), "c": group(200, 20), **small}
    assert [each.name for each in publishable(groups)] == shown


def test_counts_are_rounded_and_few_calls_are_hidden_by_the_same_rule():
    groups = {"a": group(901, 93, 82, 41), "b": group(500, 50, 60, 30), "c": group(200, 20, 3, 1)}
    a, b, c = publishable(groups)
    assert a.figures == Visits(995, 900, 95, listed=80, reached=40)
    assert (b.shows_outreach, b.figures.listed, c.shows_outreach) == (False, 0, False)
