"""Whatever changes, stored tallies give what counting afresh would."""

from datetime import date

import pytest

from interventions.calls import Call, record_unlisted_call, undo_call
from interventions.models import Tally
from interventions.monitoring import monitor
from interventions.reports import figures, tallies
from interventions.reports.changes import drop_changed_tallies
from interventions.reports.periods import Period
from interventions.setup.merging import merge_clinics
from risk.labels import NHS_DNA
from risk.models import PolicyChoice
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.models import Clinic
from scheduling.outcomes import mark
from tests.clinic import appointment, night, patient, rules, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("diary")]
SPRING = Period(date(2027, 2, 1), date(2027, 3, 31))
FEBRUARY, MARCH = "2027-02-09 10:00", "2027-03-02 10:00"


@pytest.fixture
def diary(clock):
    late = {"changed_at": "2027-03-01 20:00", "changed_by": "patient"}
    send(
        visit("missed", "p1", FEBRUARY, "no_show"),
        visit("unknown", "p2", MARCH),
        visit("late", "p3", MARCH, "cancelled", **late),
        visit("south", "p4", MARCH, "attended", clinic="South"),
        visit("today", "p5", "2027-03-10 10:00"),
    )


@pytest.fixture
def recounts(monkeypatch):
    seen, load = [], tallies.load_diary

    def watched(clinics, days):
        seen.extend((clinic.name, days.first.month) for clinic in clinics)
        return load(clinics, days)

    monkeypatch.setattr(tallies, "load_diary", watched)
    return seen


def counted(**options):
    return tallies.tallies_for(
        list(Clinic.objects.all()), SPRING, PolicyChoice.in_force(), **options
    )


def rows():
    return sorted(counted().visits.rows(), key=str)


def merge():
    north, south = Clinic.objects.all()
    merge_clinics(south, north, by="test")


CHANGES = {
    "a new visit": lambda: send(visit("new", "p9", FEBRUARY)),
    "an outcome": lambda: send(visit("unknown", "p2", MARCH, "no_show")),
    "a corrected outcome": lambda: send(visit("missed", "p1", FEBRUARY, "attended")),
    "a withdrawn outcome": lambda: mark(appointment("missed"), "booked", was="no_show", by="desk"),
    "an outcome withdrawn by history": lambda: send(
        visit("missed", "p1", FEBRUARY, updated_at="2027-02-11 10:00"), is_history=True
    ),
    "another month": lambda: send(visit("missed", "p1", MARCH, "no_show")),
    "another clinic": lambda: send(visit("missed", "p1", FEBRUARY, "no_show", clinic="South")),
    "a length": lambda: send(visit("missed", "p1", FEBRUARY, "no_show", duration_minutes=30)),
    "a first file of patients": lambda: send({"patient_id": "p1", "sex": "f"}, kind=PATIENTS),
    "a merge": merge,
    "the notice period": lambda: Clinic.objects.update(notice_hours=2),
    "the time zone": lambda: Clinic.objects.update(timezone="Europe/Paris"),
    "the policy": lambda: PolicyChoice.objects.create(policy=NHS_DNA.key, chosen_by="test"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_at_once(change):
    before = rows()
    CHANGES[change]()
    after = rows()
    Tally.objects.all().delete()
    assert before != after == rows()


def test_a_confirmation_that_comes_as_history_shows_at_once(clock):
    send(visit())
    rules(risk_threshold=0)
    night()
    clock.move_to("2027-03-12 06:00")
    assert "expired" in figures.split(counted().visits, "fate")
    event = {"appointment_id": "a1", "event": "confirmed", "occurred_at": "2027-03-10 12:00"}
    send(event, kind=ENGAGEMENT, is_history=True)
    assert "expired" not in figures.split(counted().visits, "fate")


def test_an_empty_clinics_tallies_do_not_stand_in_for_the_one_it_is_merged_into():
    north, spare = Clinic.objects.get(name="North"), Clinic.objects.create(timezone="Europe/London")
    tallies.tallies_for([spare], SPRING, PolicyChoice.in_force())
    merge_clinics(spare, north, by="test")
    assert figures.total(counted().visits).visits == 4


def test_a_day_is_counted_once_it_is_over(clock):
    assert figures.total(counted().visits).unknown == 1
    clock.move_to("2027-03-11 00:01")
    assert figures.total(counted().visits).unknown == 2


def test_a_call_undone_after_midnight_is_taken_out(clock):
    caller = staff()
    clock.move_to("2027-03-10 23:50")
    call = record_unlisted_call(patient(), Clinic.objects.all()[:1], Call("reached"), by=caller)
    clock.move_to("2027-03-11 00:05")
    assert figures.sum_calls(counted().calls).made == 1
    undo_call(call, by=caller)
    assert figures.sum_calls(counted().calls).made == 0


def test_only_what_changed_is_counted_again(recounts):
    monitor()
    recounts.clear()
    send(visit("missed", "p1", FEBRUARY, "no_show"), visit("next", "p9", "2027-03-20 10:00"))
    mark(appointment("today"), "attended", was="booked", by="desk")
    counted()
    assert recounts == []
    CHANGES["a corrected outcome"]()
    counted()
    assert recounts == [("North", 2)]


def test_counts_that_were_overtaken_are_not_kept(monkeypatch):
    load = tallies.load_diary

    def overtaken(clinics, days):
        diary = load(clinics, days)
        monkeypatch.undo()
        CHANGES["a corrected outcome"]()
        drop_changed_tallies()
        return diary

    monkeypatch.setattr(tallies, "load_diary", overtaken)
    assert figures.total(counted().visits).missed == 2
    assert figures.total(counted().visits).missed == 1


def test_counting_that_runs_out_of_time_carries_on(recounts):
    with pytest.raises(tallies.StillCounting) as progress:
        counted(deadline=0)
    assert (progress.value.done, progress.value.months) == (1, 2)
    assert figures.total(counted(deadline=0).visits).visits == 4
    assert len(recounts) == 4
