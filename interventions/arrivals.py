"""Keeps today's lists in step with the diary between one night and the next."""

import logging

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from interventions.assessing import score
from interventions.models import Run, Team
from interventions.revising import Newcomers, revise
from risk.loading import load_for_scoring
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.ingest import wait_for_open_chunks
from scheduling.models import Appointment, DiaryChange
from scheduling.statuses import Status

logger = logging.getLogger(__name__)


def route_arrivals() -> int:
    """Acts on the changes that ingest has noted. Returns the number of teams for which it failed.

    A note is deleted only afterwards, and acting on it twice changes nothing.
    """
    noted = DiaryChange.objects.delivered()
    changes = bulk.read(noted, "id", "appointment", team="appointment__clinic__rules__team")
    failures = 0
    for (team_id,), theirs in changes.group_by("team"):
        try:
            if team_id is None or _act_on(theirs["appointment"], Team.objects.get(pk=team_id)):
                DiaryChange.objects.filter(Among("pk", theirs["id"])).delete()
        except Exception:
            logger.exception("Team %s's list could not be brought up to date.", team_id)
            failures += 1
    return failures


def top_up(run: Run) -> None:
    """Scores and routes any visit in a published run's window that it has not decided."""
    if len(new := _undecided(_in_window(run), run)):
        _take_in(new, run)


def _act_on(changed: pl.Series, team: Team) -> bool:
    """False if the changes must wait for a run that may have begun without them."""
    if not (run := team.runs.filter(date=team.today(), is_replay=False).first()):
        return True  # The night is still to come, and will see them.
    if not run.published_at:
        return False
    if (visits := _in_window(run).filter(Among("pk", changed.unique()))).exists():
        _take_in(_undecided(visits, run), run)
    return True


def _in_window(run: Run) -> QuerySet[Appointment]:
    days = run.first_day, run.last_day
    return Appointment.objects.filter(clinic__in=run.team.clinics(), day__range=days)


def _undecided(visits: QuerySet[Appointment], run: Run) -> pl.DataFrame:
    decided = Exists(run.decisions.filter(appointment=OuterRef("pk")))
    return bulk.read(visits.filter(~decided, status=Status.BOOKED), "id", "clinic", "day")


def _take_in(new: pl.DataFrame, run: Run) -> None:
    if new.is_empty():
        revise(run)
        return
    moment = timezone.now()
    wait_for_open_chunks()
    scorer = Scorer.at(moment, run.date, is_replay=False)
    days, ids = new["day"].to_list(), new["id"].to_list()
    due = new["clinic"].unique().to_list(), min(days), max(days), moment
    history = load_for_scoring(scorer.policy, *due, only=ids)
    visits = history.awaited_between(*due).filter(pl.col("appointment").is_in(ids))
    revise(run, Newcomers(scorer, *score(history, visits, scorer)))
