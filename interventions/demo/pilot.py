"""A finished pilot. Its rounds are enrolled and randomised as live ones are.

To save time, each week has one list, and scores take no account of earlier weeks' calls.
"""

from dataclasses import replace
from datetime import date, datetime, timedelta
from random import Random

import polars as pl

from interventions.assessing import with_rules
from interventions.demo import system
from interventions.demo.nights import NOBODY, Night, first_night, plan, publish_then, scored
from interventions.demo.pilot_calls import call_everyone, send_what_followed
from interventions.models import Enrolment, Pilot, Team
from interventions.pilots.enrolling import hold_round
from interventions.pilots.lifecycle import Approval, move_pilots_on, start_pilot
from interventions.pilots.rounds import Intake, intake_for
from interventions.queues import Queue, Reason
from interventions.routing import IN_CALL_ARM, route
from scheduling import bulk

WEEKS, PATIENTS, CALLS_A_WEEK = 12, 1300, 85
NEAREST, FURTHEST = 7, 13
WEEK = timedelta(days=7)


def first_round() -> date:
    """A Monday, so long ago that the last visits are over before the ordinary nights begin."""
    day = first_night() - (WEEKS + 1) * WEEK
    return day - timedelta(days=day.weekday())


def live_past_pilot(*, by: str) -> Pilot:
    team, world = Team.objects.get(name=system.CENTRAL), system.simulated()
    nights = [plan(team, first_round() + week * WEEK) for week in range(WEEKS)]
    pilot = _start(team, nights[0].scorer.moment, by)
    intakes = {night.day: intake_for(pilot, team, night.window) for night in nights}
    nights = [_looking_ahead(night, intakes[night.day]) for night in nights]

    chance = Random(0)  # noqa: S311
    reached: dict[str, datetime] = {}
    for night, visits, features in scored(nights):
        if pilot.participants.count() < PATIENTS:
            call_arm = _enrol(pilot, night, intakes[night.day], visits, features)
            reached |= call_everyone(publish_then(night, *call_arm), world, chance)
    team.runs.update(nights_missed=0)
    send_what_followed(pilot, world, reached, chance, by=by)
    _end(pilot)
    return pilot


def _start(team: Team, moment: datetime, by: str) -> Pilot:
    pilot = Pilot.objects.create(
        name="Simulated pilot of reminder calls",
        design=Pilot.Design.RULE,
        earliest_days=NEAREST,
        latest_days=FURTHEST,
        planned_patients=PATIENTS,
        last_day=team.today(),
        currency="$",
        hourly_cost=28,
        miss_cost=150,
        seed="demo",
    )
    pilot.teams.add(team)
    approval = Approval("A made-up research office", first_round() - 2 * WEEK, "SIMULATED-1")
    start_pilot(pilot, approval, by=by)
    pilot.started_at, pilot.last_day = moment, first_round() + WEEKS * WEEK - timedelta(days=1)
    pilot.save()
    return pilot


def _looking_ahead(night: Night, intake: Intake) -> Night:
    window = replace(night.window, first_day=intake.first_day, last_day=intake.last_day)
    return replace(night, window=window)


def _enrol(
    pilot: Pilot, night: Night, intake: Intake, visits: pl.DataFrame, features: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the call arm's visits, routed, and their features."""
    team, scorer = night.team, night.scorer
    visits = with_rules(visits, team, scorer.moment, ignoring=[Reason.CONTROL])
    hold_round(pilot, team, intake, scorer, visits, features, CALLS_A_WEEK)
    chosen = bulk.read(Enrolment.objects.in_call_arm_at(scorer.moment), "appointment")
    visits = visits.with_columns(
        in_call_arm=pl.col("appointment").is_in(chosen["appointment"].implode())
    )
    room = {Queue.OUTREACH.value: len(visits), Queue.INVESTIGATE.value: 0}
    routed = route(visits.filter(IN_CALL_ARM), NOBODY.to_frame(), room)
    return routed, features.filter(visits["in_call_arm"])


def _end(pilot: Pilot) -> None:
    move_pilots_on()
    pilot.closed_at = last_round = pilot.rounds.latest("day").enrolled_at
    pilot.ended_at = last_round + timedelta(days=FURTHEST + 1)
    pilot.save()
