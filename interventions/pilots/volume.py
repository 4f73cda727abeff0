"""How many patients some teams could enrol and how often those miss, going by recent weeks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from interventions.eligibility import PERSON
from interventions.models import Pilot, Team
from interventions.pilots.power import USUAL_RATIO, Plan
from interventions.pilots.rounds import outreach_calls, pool_for
from interventions.routing import IS_AT_RISK, RISK
from risk.history import known_at
from risk.loading import load_outcomes
from risk.models import PolicyChoice, Score
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import FOREVER
from scheduling.models import Appointment

WEEKS, WEEK = 8, timedelta(weeks=1)
FEWEST_SCORED_WEEKS, FEWEST_OUTCOMES = 2, 50


@dataclass(frozen=True)
class Volume:
    # New ones, because only a patient's first visit counts towards the size.
    patients_a_week: float
    miss_rate: float
    # If not, the rate is that of every visit, and the riskiest will miss more.
    is_from_scores: bool


def plan_for(pilot: Pilot) -> Plan | None:
    teams = list(pilot.teams.with_clinics())
    if not (volume := volume_of(teams, pilot.one_control_in, pilot.earliest_days or 1)):
        return None
    days = (pilot.last_day - min(team.today() for team in teams)).days + 1
    return Plan(
        uncalled_rate=volume.miss_rate,
        called_rate=volume.miss_rate * USUAL_RATIO,
        one_control_in=pilot.one_control_in,
        patients_a_week=volume.patients_a_week,
        weeks=max(0, days) / 7,
        most_patients=pilot.planned_patients,
    )


def volume_of(teams: Sequence[Team], one_control_in: int, days_ahead: int) -> Volume | None:
    """None if there are too few recent outcomes or misses to go by."""
    each = [v for team in teams if (v := _of_team(team, one_control_in, days_ahead))]
    if not (patients := sum(volume.patients_a_week for volume in each)):
        return None
    misses = sum(volume.patients_a_week * volume.miss_rate for volume in each)
    return Volume(patients, misses / patients, all(volume.is_from_scores for volume in each))


def _of_team(team: Team, one_control_in: int, days_ahead: int) -> Volume | None:
    today = team.today()
    visits = _recent_visits(team, today, days_ahead)
    if len(visits) < FEWEST_OUTCOMES or not visits["missed"].any():
        return None
    missed, scored = pl.col("missed"), visits.drop_nulls("risk")
    is_from_scores = scored["week"].n_unique() >= FEWEST_SCORED_WEEKS
    weeks = (scored if is_from_scores else visits)["week"].n_unique()
    pool = pool_for(outreach_calls(team, today - WEEKS * WEEK, today), one_control_in) // WEEKS
    enrolled = (
        (scored.filter(IS_AT_RISK) if is_from_scores else visits)
        .sort(-RISK, "appointment")
        .unique(["week", "person"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("week") < pool)
        .sort("week")
        .unique("person", keep="first")
    )
    if enrolled.is_empty():
        return None
    # Calls have changed what the riskiest did, so their scores are the better guide.
    rate = enrolled.select(RISK.mean()) if is_from_scores else visits.select(missed.mean())
    # Those cancelled in good time stay in the count, as no miss.
    stood = visits.select(missed.is_not_null().mean())
    return Volume(len(enrolled) / weeks, rate.item() * stood.item(), is_from_scores)


def _recent_visits(team: Team, today: date, days_ahead: int) -> pl.DataFrame:
    """Those with an outcome that were booked in time to be enrolled."""
    recent = Appointment.objects.filter(
        clinic__rules__team=team, day__gte=today - WEEKS * WEEK, day__lt=today
    ).annotate(person=PERSON)
    visits = bulk.read(
        recent, "person", appointment="id", risk_threshold="clinic__rules__risk_threshold"
    )
    scored = Score.objects.filter(Among("appointment", visits["appointment"]))
    scores = bulk.read(scored, "appointment", "risk", "scored_at").sort("scored_at")
    visits = visits.join(scores.unique("appointment", keep="first"), "appointment", "left")
    closed = load_outcomes(PolicyChoice.in_force(), visits["appointment"]).closed
    in_time = (pl.col("lead_days") >= days_ahead + team.settle_days).fill_null(True)
    week = (pl.col("day") - today).dt.total_days() // 7
    outcomes = closed.filter(known_at(FOREVER), in_time).select("appointment", "missed", week=week)
    return visits.join(outcomes, "appointment")
