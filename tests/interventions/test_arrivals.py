import json
import threading

import pytest
from django.db import transaction
from django.db.models import Count

from interventions import arrivals, nightly, revising
from interventions.arrivals import route_arrivals
from interventions.assessing import score_between
from interventions.calls import Call, record_call
from interventions.claims import CannotCall, claim
from interventions.list_changes import add_to_list, remove_from_list
from interventions.models import Decision, Run, WorkItem
from interventions.tasks import tick
from risk.models import Score
from risk.scoring import Scorer
from scheduling.chores import wait_for_chores
from scheduling.held_rows import dismiss
from scheduling.ingest import pipeline
from scheduling.merges import merge_patients
from scheduling.models import (
    Batch,
    Clinic,
    DiaryChange,
    EngagementEvent,
    Patient,
    Rejection,
    Source,
)
from scheduling.undo.applying import undo_import
from tests.clinic import (
    TODAY,
    appointment,
    command,
    decisions,
    listed,
    load_simulated,
    night,
    past_visits,
    patient,
    send,
    staff,
    team,
    visit,
)
from tests.feeds import undo
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
FRIDAY = "2027-03-12 10:00"
with_threads = pytest.mark.django_db(transaction=True)


def morning(*booked, **settings):
    """The night's list. Each patient's number is how many visits they have missed."""
    pasts = [row for n in range(1, 6) for row in past_visits(f"p{n}", *["no_show"] * n)]
    send(*pasts, *(visit(p, p) for p in booked))
    team(**settings)
    return night()


def arrive(*records, **options):
    send(*records, **{"channel": "api", **options})
    assert route_arrivals() == 0


def item(id):
    return WorkItem.objects.get(patient=patient(id))


@pytest.mark.parametrize("channel", Batch.Channel.values)
def test_a_booking_by_any_route_is_scored_and_listed(channel):
    run = morning("p1")
    arrive(visit("p2", "p2"), channel=channel)
    assert (listed(run), decisions(run)["p2"]) == (["p2", "p1"], "at_risk")
    assert appointment("p2").events.filter(kind=EngagementEvent.Kind.LISTED).exists()
    assert not DiaryChange.objects.exists()


def test_an_arrival_gets_the_score_that_a_whole_night_would_give():
    load_simulated(appointments=1500, clinics=1)
    clinic = Clinic.objects.get()
    run = night(clinic.name)
    regulars = Patient.objects.annotate(n=Count("appointments")).order_by("-n", "pk")[:5]
    rows = [visit(f"new{p.pk}", p.external_id, FRIDAY, clinic=clinic.name) for p in regulars]
    arrive(*rows, source=Source.objects.get().name, zone=None)
    scores = Score.objects.filter(scored_at__gt=run.moment)
    due = [clinic.pk], run.first_day, run.last_day, scores[0].scored_at
    scorer = Scorer.at(due[-1], run.date, is_replay=False)
    everyone, features = score_between(scorer, *due[:-1])
    assert len(everyone) > len(scores) > 5  # Their other visits are scored again.
    for stored in scores:
        row = everyone["appointment"].index_of(stored.appointment_id)
        assert stored.features == pytest.approx(json.loads(features[row].write_json())[0])
        assert (stored.risk, stored.baseline) == pytest.approx(
            everyone["risk", "baseline"].row(row)
        )


def test_the_nights_rules_apply():
    run = morning("p1")
    arrive(
        visit("just_booked", "p2", booked_at="2027-03-10 05:59"),
        visit("opted_out", "p3", do_not_contact=True),
        visit("same patient", "p1", FRIDAY),
        visit("too far", "p4", "2027-03-16 10:00"),
        visit("today", "p4", "2027-03-10 15:00"),
        visit("cancelled", "p5", status="cancelled"),
    )
    assert decisions(run) == {
        **{why: why for why in ("just_booked", "opted_out")},
        **dict.fromkeys(("p1", "same patient"), "at_risk"),
    }
    assert (listed(run), WorkItem.objects.count()) == (["p1"], 1)


def test_a_visit_moved_within_the_window_keeps_its_item():
    run = morning("p1", settle_days=0)
    arrive(visit("p1", "p1", FRIDAY))
    assert listed(run) == ["p1"]
    assert appointment("p1").decisions.get().item == WorkItem.objects.get()


def test_a_merge_or_a_corrected_patient_makes_no_second_item():
    run = morning("p1", "p2")
    merge_patients(patient("p1"), patient("p3"), by="test")
    before = list(run.decisions.order_by("pk").values())
    arrive(visit("p2", "p4"))
    assert list(run.decisions.order_by("pk").values()) == before
    assert (listed(run), WorkItem.objects.count()) == (["p1"], 2)


def test_shadow_teams_and_test_sources_are_scored_but_not_listed():
    run = morning(is_shadow=True)
    arrive(visit("shadow", "p1"))
    team(is_shadow=False)
    Source.objects.update(is_test=True)
    arrive(visit("test", "p2"))
    assert decisions(run) == {"shadow": "shadow", "test": "test"}
    assert not WorkItem.objects.exists()


def test_history_dry_runs_repeats_and_old_visits_leave_no_note():
    morning("p1")
    send(visit("p2", "p2"), is_history=True)
    send(visit("p3", "p3"), dry_run=True)
    send(visit("p1", "p1"), visit("old", "p9", "2027-02-01 10:00", "attended"))
    assert not DiaryChange.objects.exists()


def test_yesterdays_list_and_replays_are_left_alone(clock):
    run = morning()
    replay = night(day=TODAY.replace(day=9))
    clock.move_to("2027-03-11 01:00")
    arrive(visit("p2", "p2", FRIDAY))
    assert decisions(run) == decisions(replay) == {}
    assert not DiaryChange.objects.exists()
    assert listed(night()) == ["p2"]


def test_the_tick_routes_and_a_rerun_keeps_the_totals(django_capture_on_commit_callbacks):
    run = morning("p1", "p2", outreach_capacity=2)
    send(visit("p3", "p3"))
    with django_capture_on_commit_callbacks(execute=True):
        tick()
    assert listed(run) == ["p3", "p2"]
    totals = command("nightly", "--json")
    assert (totals["scored"], totals["outreach"]) == (3, 2)
    assert command("nightly", "--json") == totals


class TestAFullList:
    def test_a_riskier_newcomer_displaces_the_lowest_untouched_patient(self):
        run = morning("p2", "p3", outreach_capacity=2)
        arrive(visit("p4", "p4"), visit("p1", "p1"))
        assert listed(run) == ["p4", "p3"]
        assert (decisions(run)["p2"], decisions(run)["p1"]) == ("displaced", "over_capacity")
        with pytest.raises(CannotCall):
            claim(item("p2"), by=staff())

    @pytest.mark.parametrize(
        "touch",
        [
            lambda by: claim(item("p1"), by=by),
            lambda by: record_call(item("p1"), Call("no_answer"), by=by),
            lambda by: record_call(
                item("p1"), Call("reached", {appointment("p1"): "confirmed"}), by=by
            ),
            lambda by: add_to_list(appointment("p1"), "The doctor asked", by=by),
        ],
    )
    def test_staffs_work_is_never_displaced(self, touch):
        run = morning("p1", outreach_capacity=1)
        touch(staff())
        before = list(WorkItem.objects.values())
        arrive(visit("p5", "p5"))
        assert (list(WorkItem.objects.values()), decisions(run)["p5"]) == (before, "over_capacity")

    def test_a_freed_place_goes_to_the_riskiest_who_had_none(self):
        run = morning("p2", "p3", "p4", outreach_capacity=2)
        arrive(visit("p4", "p4", status="cancelled"), visit("p1", "p1"))
        assert (listed(run), decisions(run)["p4"]) == (["p3", "p2"], "not_booked")
        assert Run.objects.get().outreach == 2

    def test_a_displaced_patient_can_get_their_own_item_back(self):
        run = morning("p1", outreach_capacity=1)
        first = item("p1")
        arrive(visit("p2", "p2"))
        arrive(visit("p2", "p2", confirmed_at="2027-03-10 05:59"))
        assert (listed(run), item("p1"), decisions(run)["p1"]) == (["p1"], first, "at_risk")

    def test_a_patient_whom_staff_took_off_stays_off(self):
        run = morning("p1", "p2", outreach_capacity=1)
        remove_from_list(item("p2"), "Spoke at the desk", by=staff())
        arrive(visit("p0", "p0"))
        assert listed(run) == ["p1"]

    def test_a_call_from_a_list_printed_earlier_is_still_recorded(self):
        morning("p1", outreach_capacity=1)
        arrive(visit("p2", "p2"))
        elsewhere, caller = staff("other", clinics=()), staff()
        assert not WorkItem.objects.visible_to(elsewhere).exists()
        call = record_call(item("p1"), Call("no_answer"), by=caller)
        assert [clinic.name for clinic in call.clinics.all()] == ["North"]


class TestTiming:
    def test_a_booking_made_during_the_run_is_not_lost(self, monkeypatch):
        send(visit())
        publish = nightly.publish
        monkeypatch.setattr(nightly, "publish", lambda *a: (arrive(visit("a2", "p2")), publish(*a)))
        run = night()
        assert listed(run) == ["p1"]
        route_arrivals()
        assert sorted(listed(run)) == ["p1", "p2"]

    def test_an_unfinished_file_waits_until_it_has_stalled(self, monkeypatch, clock):
        run = morning()
        monkeypatch.setattr(pipeline, "_close_batch", lambda *_: None)
        arrive(visit("p1", "p1"), channel="file")
        assert listed(run) == []
        clock.advance(minutes=3)
        route_arrivals()
        assert listed(run) == ["p1"]

    def test_a_failure_changes_nothing_and_is_tried_again(self, monkeypatch):
        run = morning("p1", outreach_capacity=1)
        send(visit("p2", "p2"))
        with monkeypatch.context() as patch:
            patch.setattr(revising, "record_listing", lambda *_: 1 / 0)
            assert route_arrivals() == 1
        assert (listed(run), Score.objects.count()) == (["p1"], 1)
        route_arrivals()
        assert listed(run) == ["p2"]

    @with_threads
    def test_overlapping_workers_and_a_rerun_decide_each_visit_once(self, monkeypatch):
        run, all_scored, revise = morning(), threading.Barrier(3), arrivals.revise
        monkeypatch.setattr(arrivals, "revise", lambda *a: (all_scored.wait(60), revise(*a)))
        send(visit("p2", "p2"), visit("p3", "p3"))
        failures = []
        together(*[lambda: failures.append(route_arrivals())] * 2, night)
        assert (failures, listed(run)) == ([0, 0], ["p3", "p2"])
        assert Score.objects.count() == Decision.objects.count() == 2

    @with_threads
    def test_with_no_workers_a_burst_is_routed_once_on_another_thread(self, settings, monkeypatch):
        run, rounds, revise = morning(), [], arrivals.revise
        monkeypatch.setattr(
            arrivals, "revise", lambda *a: (rounds.append(threading.current_thread()), revise(*a))
        )
        settings.CHORES_ARE_PROMPTED = True
        with transaction.atomic():
            for id in ("p1", "p2", "p3"):
                send(visit(id, id), channel="api")
        wait_for_chores()
        assert listed(run) == ["p3", "p2", "p1"]
        assert len(rounds) == 1
        assert rounds[0] is not threading.current_thread()


class TestNewsOfAPatient:
    """p0 is far below the threshold, until they miss what they have booked for this week."""

    MISSES = [visit(f"m{n}", "p0", f"2027-03-08 1{n}:00", "no_show") for n in range(8)]

    @pytest.fixture(autouse=True)
    def _most_patients_come(self):
        regulars = (row for n in "abcde" for row in past_visits(n, *["attended"] * 40))
        send(*regulars, *past_visits("p0", *["attended"] * 5), visit("p0", "p0"))
        send(*past_visits("p5", *["no_show"] * 5), visit("p5", "p5"), is_history=True)

    def test_a_late_files_outcomes_rescore_and_list_their_next_visit(self):
        run = night()
        assert decisions(run)["p0"] == "low_risk"
        arrive(*self.MISSES, channel="file")
        assert "p0" in [*listed(run), *listed(run, "investigate")]
        first, second = Score.objects.filter(appointment=appointment("p0")).order_by("pk")
        assert (first.risk < second.risk, appointment("p0").decisions.get().score) == (True, second)
        assert Score.objects.count() == 3

    def test_a_correction_or_an_undo_takes_them_off_again(self):
        wrong = send(*self.MISSES)
        run = night()
        assert "p0" in listed(run)
        arrive(*(row | {"status": "attended"} for row in self.MISSES))
        assert (listed(run), decisions(run)["p0"]) == (["p5"], "low_risk")
        undo_import(Batch.objects.latest("pk"), by="ada")
        route_arrivals()
        assert ("p0" in listed(run), WorkItem.objects.count()) == (True, 2)
        undo(wrong)
        route_arrivals()
        assert listed(run) == ["p5"]

    def test_a_patient_whom_staff_have_started_on_keeps_their_place_and_score(self):
        send(*self.MISSES)
        run = night()
        record_call(item("p0"), Call("no_answer"), by=staff())
        before = list(run.decisions.order_by("pk").values())
        arrive(*(row | {"status": "attended"} for row in self.MISSES))
        assert list(run.decisions.order_by("pk").values()) == before

    def test_it_reaches_their_visits_with_another_team(self):
        run = night()
        send(visit("south", "p9", clinic="South"))
        team("South")
        arrive(*(row | {"clinic": "South"} for row in self.MISSES))
        assert decisions(run)["p0"] != "low_risk"

    def test_a_released_visit_joins_the_call_that_is_already_due(self):
        send(visit("held", "p5", FRIDAY))
        send(visit("held", "p5", FRIDAY, "XYZ"))
        run = night()
        route_arrivals()
        dismiss(Rejection.objects.all(), by="ada")
        route_arrivals()
        assert (decisions(run)["held"], appointment("held").decisions.get().item) == (
            "at_risk",
            item("p5"),
        )

    @pytest.mark.parametrize(
        "wrong", [{"status": "XYZ"}, {"deceased": True}, {"confirmed_at": "2027-03-09 12:00"}]
    )
    def test_an_undo_lists_those_whom_the_import_kept_off(self, wrong):
        receipt = send(visit("p5", "p5", **wrong))
        run = night()
        route_arrivals()
        assert listed(run) == []
        undo(receipt)
        route_arrivals()
        assert listed(run) == ["p5"]
