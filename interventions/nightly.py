"""One team's night, from the diary to the list."""

import logging
from datetime import date

import polars as pl
from django.db.models import Q
from django.utils import timezone

from interventions.arrivals import top_up
from interventions.assessing import score_between, with_rules
from interventions.benefit.ranking import Ranking
from interventions.eligibility import promised
from interventions.models import Run, Team, WorkItem
from interventions.pilots.controls import weighted_controls
from interventions.pilots.enrolling import enrol, to_call_after
from interventions.pilots.lifecycle import move_pilots_on
from interventions.publishing import publish
from interventions.routing import IS_ELIGIBLE, route
from interventions.windows import Window, window_for
from risk.scoring import Scorer
from risk.weather.open_meteo import refresh_forecasts
from scheduling import bulk
from scheduling.clock import first_instant
from scheduling.ingest import wait_for_open_chunks
from scheduling.models import Appointment

logger = logging.getLogger(__name__)


def run_night(team: Team, day: date, *, by: str) -> Run:
    """Makes the team's list for today, or replays a past day. A failure is recorded, not raised.

    Running today again only takes in the visits that have arrived since.
    """
    is_past = day < team.today()
    started = {"started_at": timezone.now(), "started_by": by, "error": ""}
    run, _ = team.runs.get_or_create(date=day, defaults={"is_replay": is_past, **started})
    if is_past and run.published_at and not run.is_replay:
        return run
    this_run = Run.objects.filter(pk=run.pk)
    this_run.update(**started)
    try:
        if run.published_at and not is_past:
            top_up(run)
        else:
            _make_list(run, is_replay=is_past)
    except Exception as error:
        logger.exception("The run for team %s on %s failed.", team.pk, day)
        # Here as in the log, only the kind of error: its text could quote patient data.
        this_run.update(error=type(error).__name__)
    return this_run.get()


def _make_list(run: Run, is_replay: bool) -> None:
    team = run.team
    if not is_replay:
        refresh_forecasts(team.clinics())
        move_pilots_on()
    moment = first_instant(run.date, team.timezone) if is_replay else timezone.now()
    wait_for_open_chunks()
    window = window_for(team, run.date)
    scorer = Scorer.at(moment, run.date, is_replay, weighted_controls)
    if not is_replay:
        enrol(team, window, scorer)

    visits, features = _score(team, window, scorer)
    ranking = Ranking.at(moment, team)
    visits = ranking.apply(with_rules(visits, team, moment), features)
    placed = _already_placed(visits, run, scorer)
    routed = route(visits, placed, team.capacity_on(window.list_day))
    publish(run, window, scorer, routed, features, ranking)


def _score(team: Team, window: Window, scorer: Scorer) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The window's visits, and any outside it that a pilot has chosen for a call."""
    clinics, days = [clinic.pk for clinic in team.clinics()], [window.first_day, window.last_day]
    chosen = bulk.read(to_call_after(window.list_day, team, scorer.moment), "id", "day")
    if chosen.is_empty():
        return score_between(scorer, clinics, window.first_day, window.last_day)
    usual = bulk.read(Appointment.objects.filter(clinic__in=clinics, day__range=days), "id")
    days += chosen["day"].to_list()
    return score_between(scorer, clinics, min(days), max(days), [*usual["id"], *chosen["id"]])


def _already_placed(visits: pl.DataFrame, run: Run, scorer: Scorer) -> pl.DataFrame:
    """Patients whom staff have started on keep their place. Untouched ones compete again."""
    items = run.team.items.exclude(state=WorkItem.State.REMOVED)
    items = items.none() if scorer.is_replay else items
    started = items.unfinished().filter(Q(attempts__gt=0) | Q(state=WorkItem.State.CLAIMED))
    carried = bulk.read(started, "queue", person="patient")
    carried = carried.join(visits.filter(IS_ELIGIBLE), "person", "semi")
    staying = items.filter(Q(run=run) | Q(pk__in=promised(run.team, scorer.moment)))
    placed = pl.concat([bulk.read(staying, "queue", person="patient"), carried])
    return placed.unique("person").select("person", "queue")
