"""A simulated team's days, lived through the product: feed, training, night and calls."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

import polars as pl
from django.contrib.auth.models import User
from django.utils import timezone
from time_machine import Traveller

from interventions.arrivals import route_arrivals
from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.models import Answer, Intervention, Pilot, Run, Team
from interventions.nightly import run_night
from interventions.pilots.lifecycle import Approval, start_pilot
from interventions.schedule import claim_training
from interventions.teams import adopt_new_clinics, form_team, train_for_teams
from interventions.worklists import Entry, entries_of
from scheduling.models import Clinic, EngagementEvent
from scheduling.simulation.loading import feed_simulation, load_simulation
from scheduling.simulation.system import System, make_system
from scheduling.simulation.world import ZONE

BY = "benchmark"
CLINICS = 2
# Enough for most visits to have a baseline, and so a chance of the investigate queue.
VISITS_PER_PATIENT_A_YEAR = 6
FEED, NIGHT, CALLS = time(4), time(5), time(9)


class Way(StrEnum):
    DEFAULTS = "defaults"
    HOLD_OUT = "hold-out"
    NAIVE = "naive"
    # What the model would do if calls left no mark: it scores, and nobody is listed.
    NO_CALLS = "no-calls"


@dataclass(frozen=True)
class Setting:
    first_day: date = date(2026, 1, 1)
    days: int = 365
    days_before: int = 365
    visits_a_day: int = 44
    outreach: int = 8
    investigate: int = 2
    one_control_in: int = 5
    seed: int = 0

    @property
    def end(self) -> date:
        return self.first_day + timedelta(self.days)

    def system(self) -> System:
        """It runs on for a week, so that the last lists' visits have outcomes."""
        days = self.days_before + self.days + 7
        return make_system(
            self.visits_a_day * days * 250 // 365,
            CLINICS,
            self.seed,
            self.end + timedelta(7),
            history_days=days,
            visits_per_patient=VISITS_PER_PATIENT_A_YEAR * days / 365,
        )


class Loop:
    def __init__(self, setting: Setting, way: Way, clock: Traveller) -> None:
        self.setting, self.way, self.clock = setting, way, clock
        self.system = setting.system()
        self.fed_at = self._move_to(setting.first_day, time.min)
        load_simulation(self.system.export(self.fed_at), by=BY)
        self.team = self._form_team()
        self.caller = User.objects.create_user("caller")
        if way == Way.HOLD_OUT:
            self._start_hold_out()

    def working_days(self) -> list[date]:
        calendar = self.team.working_days()
        days = (self.setting.first_day + timedelta(n) for n in range(self.setting.days))
        return [day for day in days if calendar.on_or_after(day) == day]

    def live(self, day: date) -> None:
        self._feed(self._move_to(day, FEED))
        if training := claim_training(timezone.now()):
            train_for_teams(training)
        self._move_to(day, NIGHT)
        run = run_night(self.team, day, by=BY)
        if run.error:
            raise RuntimeError(f"The night of {day} failed with {run.error}.")
        self._move_to(day, CALLS)
        self._work_through(run)
        if self.way == Way.NAIVE:
            # The product has no such setting. It just never finds out whom it listed.
            EngagementEvent.objects.filter(kind=EngagementEvent.Kind.LISTED).delete()

    def _move_to(self, day: date, hour: time) -> datetime:
        moment = datetime.combine(day, hour, ZoneInfo(ZONE))
        self.clock.move_to(moment.timestamp())
        return moment

    def _form_team(self) -> Team:
        adopt_new_clinics()
        team = form_team("Outreach", list(Clinic.objects.all()), by=BY)
        team.outreach_capacity = self.setting.outreach
        team.investigate_capacity = self.setting.investigate
        # One attempt stands for all three: the simulator says whether any would get through.
        team.most_attempts, team.is_shadow = 1, self.way == Way.NO_CALLS
        team.save()
        return team

    def _start_hold_out(self) -> None:
        pilot = Pilot.objects.create(
            name="Hold-out",
            design=Pilot.Design.HOLD_OUT,
            one_control_in=self.setting.one_control_in,
            weekday=None,
            earliest_days=None,
            latest_days=None,
            last_day=self.setting.end,
            seed=str(self.setting.seed),
        )
        pilot.teams.add(self.team)
        start_pilot(pilot, Approval("Nobody: simulated", self.setting.first_day, "none"), by=BY)

    def _feed(self, now: datetime) -> None:
        receipt = feed_simulation(self.system.export(now, since=self.fed_at), by=BY)
        if receipt.counts["rejected"]:
            raise RuntimeError(f"The feed had rows rejected: {receipt.rejections['cause'][0]}")
        self.fed_at = now
        route_arrivals()

    def _work_through(self, run: Run) -> None:
        called: dict[str, datetime] = {}
        for entry in entries_of(run):
            if entry.is_ready:
                claim(entry.item, by=self.caller)
                made = record_call(entry.item, self._call(entry), by=self.caller)
                called |= {v.appointment.external_id: made.made_at for v in entry.to_call_about}
        self.system = self.system.called(called)

    def _call(self, entry: Entry) -> Call:
        """Those who are reached confirm, unless they cancel. Some then miss the visit anyway."""
        answers = {}
        for listed in entry.to_call_about:
            visit = listed.appointment
            truth = self.system.truth.row(
                by_predicate=pl.col("appointment_id") == visit.external_id, named=True
            )
            if truth["picks_up"]:
                cancels = (
                    truth["fate_if_called"] == "cancelled" and not truth["would_miss_if_called"]
                )
                answers[visit] = Answer.Kind.CANCEL if cancels else Answer.Kind.CONFIRMED
        result = Intervention.Result.REACHED if answers else Intervention.Result.NO_ANSWER
        return Call(result, answers)
