from datetime import date, timedelta

import pytest
from django.core.management import CommandError

from interventions import publishing
from interventions.calls import Call, record_call
from interventions.claims import CannotCall, claim
from interventions.models import Decision, Run, WorkItem
from interventions.windows import window_for
from risk.models import Score
from scheduling.merges import merge_patients
from scheduling.models import Clinic, EngagementEvent, VisitType
from tests.clinic import (
    appointment,
    command,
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
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
FRIDAY = "2027-03-12 10:00"


def row_counts():
    return [model.objects.count() for model in (Run, Score, Decision, WorkItem, EngagementEvent)]


def test_the_list_is_ranked_and_cut_at_capacity():
    send(
        *(visit(f"a{n}", f"p{n}") for n in (1, 2, 3)),
        *past_visits("p2", "no_show", "no_show"),
        *past_visits("p3", "no_show"),
    )
    team(outreach_capacity=2)
    run = night()
    assert listed(run) == ["p2", "p3"]
    assert (run.scored, run.outreach, decisions(run)["a1"]) == (3, 2, "over_capacity")


def test_a_central_team_has_one_list_and_each_clinic_its_own_threshold():
    send(visit(), visit("a2", clinic="South"), visit("a3", "p3", clinic="South"), visit("a4", "p4"))
    rules("South", team=team(), risk_threshold=0.5)
    run = night()
    assert decisions(run) == {"a1": "at_risk", "a2": "same_call", "a3": "low_risk", "a4": "at_risk"}
    assert command("nightly", "--json")["teams"] == 1


def test_every_visit_in_the_window_gets_a_decision_with_its_reason():
    send(
        visit("nothing known", None, booked_at=None),
        visit("deceased", "p2", deceased=True),
        visit("opted_out", "p3", do_not_contact=True),
        visit("confirmed", "p4", confirmed_at="2027-03-09 12:00"),
        visit("visit_type", "p5", visit_type="Home visit"),
        visit("just_booked", "p6", booked_at="2027-03-09 08:00"),
        visit("settled", "p7", booked_at="2027-03-08 17:00"),
        visit("just moved", "p8", start="2027-04-01 10:00"),
        visit("cancelled", "p9", status="cancelled"),
        visit("today", "p9", start="2027-03-10 15:00"),
        visit("too far", "p9", start="2027-03-16 10:00"),
    )
    send(visit("just moved", "p8"))
    rules().excluded_visit_types.set(VisitType.objects.all())
    assert decisions(night()) == {
        **{why: why for why in ("deceased", "opted_out", "confirmed", "visit_type", "just_booked")},
        "nothing known": "at_risk",
        "settled": "at_risk",
        "just moved": "just_booked",
    }


def test_when_nothing_is_due_the_run_succeeds_and_says_so():
    assert "Nothing is due." in command("nightly")
    send(visit(start="2027-06-01 10:00"))
    assert "Nothing is due." in command("nightly")
    assert Run.objects.published().count() == 1


def test_a_team_in_shadow_mode_is_scored_but_not_listed():
    send(visit())
    team(is_shadow=True)
    assert decisions(night()) == {"a1": "shadow"}
    assert WorkItem.objects.count() == EngagementEvent.objects.count() == 0


def test_merged_records_get_one_call_and_the_stricter_opt_out():
    send(
        *(visit(f"a{n}", f"p{n}") for n in (1, 2, 3)),
        *past_visits("p4", "attended", do_not_contact=1),
    )
    merge_patients(patient("p1"), patient("p2"), by="test")
    merge_patients(patient("p4"), patient("p3"), by="test")
    run = night()
    assert (listed(run), decisions(run)["a3"]) == (["p2"], "opted_out")


class TestWindow:
    @pytest.mark.parametrize(("earliest", "latest"), [(1, 1), (1, 3), (2, 2), (3, 5)])
    def test_no_day_falls_in_a_gap_around_weekends_and_holidays(self, earliest, latest):
        send(visit())
        Clinic.objects.update(country="GB", region="ENG")
        serving = team(earliest_days=earliest, latest_days=latest)
        covered = set()
        for day in (date(2027, 3, 10) + timedelta(n) for n in range(35)):
            if (window := window_for(serving, day)).list_day == day:
                length = (window.last_day - window.first_day).days + 1
                covered |= {window.first_day + timedelta(n) for n in range(length)}
        assert covered >= {date(2027, 3, 18) + timedelta(n) for n in range(25)}

    def test_a_closed_day_prepares_the_next_working_days_list(self):
        send(visit())
        Clinic.objects.update(country="GB", region="ENG")
        window = window_for(team(), date(2027, 3, 26))
        assert (str(window.list_day), str(window.last_day)) == ("2027-03-30", "2027-04-02")


class TestRepeats:
    def test_a_rerun_adds_nothing_and_leaves_staffs_work_alone(self):
        send(visit(), visit("a2", "p2"))
        first, caller = command("nightly", "--json"), staff()
        done, held = WorkItem.objects.order_by("pk")
        record_call(done, Call("reached", {appointment(): "confirmed"}), by=caller)
        claim(held, by=caller)
        before = row_counts(), list(WorkItem.objects.order_by("pk").values())
        assert command("nightly", "--json") == first
        assert (row_counts(), list(WorkItem.objects.order_by("pk").values())) == before

    def test_a_rerun_takes_in_late_bookings_within_what_is_left_of_capacity(self):
        send(visit())
        team(outreach_capacity=2)
        night()
        send(visit("a2", "p2"), visit("a3", "p3"), visit("a4", "p1", FRIDAY))
        run = night()
        assert (run.scored, listed(run), WorkItem.objects.count()) == (4, ["p1", "p2"], 2)

    def test_a_failure_leaves_nothing_behind_and_spares_other_teams(self, monkeypatch):
        send(visit(), visit("a2", "p2", clinic="South"))
        describe = publishing._describe
        with monkeypatch.context() as patch:
            patch.setattr(
                publishing,
                "_describe",
                lambda run, *a: describe(run, *a) if run.team.name == "South" else 1 / 0,
            )
            with pytest.raises(CommandError, match=r"North \(ZeroDivisionError\)"):
                command("nightly")
        assert row_counts() == [2, 1, 1, 1, 1]
        assert command("nightly", "--json")["outreach"] == 2
        assert not Run.objects.exclude(error="").exists()

    @pytest.mark.django_db(transaction=True)
    def test_overlapping_runs_publish_one_list(self):
        send(visit(), visit("a2", "p2"))
        team()
        together(night, night, night)
        assert row_counts() == [1, 2, 2, 2, 2]


class TestFromNightToNight:
    def test_an_unworked_item_is_carried_and_then_expires(self, clock):
        send(visit(start=FRIDAY))
        night()
        clock.advance(days=1)
        assert listed(night()) == ["p1"]
        clock.advance(days=1)
        assert listed(night()) == []
        assert WorkItem.objects.get().state == "expired"

    def test_a_retry_outranks_a_riskier_newcomer_but_an_untouched_item_does_not(self, clock):
        send(visit(start=FRIDAY), visit("a2", "p2", FRIDAY))
        team(outreach_capacity=2)
        night()
        record_call(WorkItem.objects.get(patient=patient("p2")), Call("no_answer"), by=staff())
        send(
            *(
                row
                for p in ("p3", "p4")
                for row in (visit(p, p, FRIDAY), *past_visits(p, "no_show"))
            )
        )
        clock.advance(days=1)
        assert listed(night()) == ["p3", "p2"]

    def test_a_visit_moved_twice_has_one_live_item_and_scores_stay_with_their_slots(self, clock):
        send(visit())
        team(settle_days=0)
        first = night()
        send(visit(start=FRIDAY))
        send(visit(start="2027-03-15 10:00"))
        assert listed(first) == []
        clock.advance(days=1)
        assert listed(night()) == ["p1"]
        assert WorkItem.objects.unfinished().count() == 1
        days = Score.objects.order_by("pk").values_list("appointment__day", flat=True)
        assert list(map(str, days)) == ["2027-03-11", "2027-03-15"]

    def test_a_missed_night_is_noticed(self, clock):
        send(visit())
        night()
        clock.advance(days=3)
        assert "was missed" in command("nightly")
        assert Run.objects.latest("date").nights_missed == 2


class TestReplay:
    DAY = date(2027, 3, 10)

    @pytest.fixture
    def replay(self, clock):
        clock.move_to("2027-03-09 12:00")
        send(visit(), visit("a2", "p2"))
        clock.move_to("2027-03-10 00:01")
        send(visit(status="cancelled"), visit("a2", "p2", deceased=True), visit("a3", "p3"))
        clock.move_to("2027-03-20 12:00")
        return night(day=self.DAY)

    def test_it_shows_what_was_known_and_who_was_eligible_when_the_day_began(self, replay):
        assert listed(replay) == ["p1", "p2"]

    def test_it_contacts_and_lists_nobody(self, replay):
        with pytest.raises(CannotCall, match="replay"):
            claim(replay.items.first(), by=staff())
        assert not EngagementEvent.objects.exists()

    def test_it_can_be_repeated_with_new_settings(self, replay):
        before = row_counts()
        assert (night(day=self.DAY).outreach, row_counts()) == (2, before)
        team(outreach_capacity=1)
        assert listed(night(day=self.DAY)) == ["p1"]

    def test_it_never_replaces_a_live_run(self, clock):
        send(visit())
        live = night()
        clock.advance(days=1)
        assert night(day=self.DAY).published_at == live.published_at

    def test_a_future_date_is_refused(self):
        send(visit())
        with pytest.raises(CommandError, match="not begun"):
            command("nightly", "--date", "2027-03-11")
