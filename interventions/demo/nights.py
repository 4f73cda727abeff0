"""Past nights, scored, routed and published as live ones are, each as of its own morning."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import polars as pl
from django.contrib.auth.models import User
from django.utils import timezone

from interventions.assessing import with_rules
from interventions.demo.calls import work_through
from interventions.models import Run, Team
from interventions.publishing import publish
from interventions.routing import route
from interventions.windows import Window, window_for
from risk.baselines import compute_baselines
from risk.features import compute_features
from risk.history import History
from risk.loading import load_everything
from risk.models import PolicyChoice, RiskModel
from risk.scoring import Scorer
from scheduling.clock import local_date
from scheduling.simulation.world import ZONE

NIGHTS = 28
NOBODY = pl.Schema({"person": pl.Int64, "queue": pl.String})


@dataclass(frozen=True)
class Night:
    team: Team
    day: date
    window: Window
    scorer: Scorer


def first_night() -> date:
    return local_date(timezone.now(), ZONE) - timedelta(days=NIGHTS)


def live_past_nights() -> None:
    """Up to yesterday. Every patient on those lists is either finished with or untouched."""
    days = [first_night() + timedelta(days=number) for number in range(NIGHTS)]
    teams = list(Team.objects.with_clinics())
    chance = Random(0)  # noqa: S311
    for night, visits, features in scored([plan(team, day) for day in days for team in teams]):
        team = night.team
        visits = with_rules(visits, team, night.scorer.moment)
        routed = route(visits, NOBODY.to_frame(), team.capacity_on(night.window.list_day))
        run = publish_then(night, routed, features)
        if run.list_day == run.date:
            work_through(run, caller_for(team), chance)


def scored(nights: list[Night]) -> Iterator[tuple[Night, pl.DataFrame, pl.DataFrame]]:
    """Each night, with its visits and their features."""
    history = load_everything(PolicyChoice.in_force())
    due = [_due(history, night) for night in nights]
    # All at once, which takes a small part of the time that each night alone would.
    visits = pl.concat(due)
    features = compute_features(history, visits)
    visits = visits.hstack(compute_baselines(history, visits, features))
    first = 0
    for night, count in zip(nights, map(len, due), strict=True):
        theirs = features.slice(first, count)
        yield night, visits.slice(first, count).hstack(night.scorer.risks(theirs)), theirs
        first += count


def plan(team: Team, day: date) -> Night:
    moment = datetime.combine(day, team.run_time, ZoneInfo(ZONE)).astimezone(UTC)
    model = RiskModel.objects.in_use_at(moment)
    scorer = Scorer(moment, False, model, PolicyChoice.in_force(), drift=0)
    return Night(team, day, window_for(team, day), scorer)


def _due(history: History, night: Night) -> pl.DataFrame:
    clinics, window = [clinic.pk for clinic in night.team.clinics()], night.window
    return history.awaited_between(clinics, window.first_day, window.last_day, night.scorer.moment)


def publish_then(night: Night, routed: pl.DataFrame, features: pl.DataFrame) -> Run:
    team, scorer = night.team, night.scorer
    run = team.runs.create(
        date=night.day, is_replay=False, started_at=scorer.moment, started_by="schedule"
    )
    publish(run, night.window, scorer, routed, features)
    run.published_at = scorer.moment + timedelta(seconds=5)
    run.save(update_fields=["published_at"])
    return run


def caller_for(team: Team) -> User:
    return User.objects.get(username="caller" if team.rules.count() > 1 else "supervisor")
