"""Keeps today's lists in step with the diary between one night and the next."""

import logging

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from interventions.assessing import score_between
from interventions.eligibility import PERSON, person_of
from interventions.models import Run, Team
from interventions.pilots.controls import weighted_controls
from interventions.revising import Scored, revise, unworked
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.ingest import wait_for_open_chunks
from scheduling.ingest.changes import first_day_noted
from scheduling.models import Appointment, DiaryChange, Patient
from scheduling.statuses import Status

logger = logging.getLogger(__name__)


def route_arrivals() -> int:
    """Acts on the changes that ingest has noted. Returns the number of teams for which it failed.

    A note is deleted only afterwards, and acting on it twice changes nothing.
    """
    changes = _changes()
    failures, unfinished = 0, []
    for (team_id,), theirs in changes.drop_nulls("team").group_by("team"):
        try:
            if _act_on(theirs, Team.objects.get(pk=team_id)):
                continue
        except Exception:
            logger.exception("Team %s's list could not be brought up to date.", team_id)
            failures += 1
        unfinished += theirs["id"].to_list()
    if finished := set(changes["id"]) - set(unfinished):
        DiaryChange.objects.filter(Among("pk", finished)).delete()
    return failures


def top_up(run: Run) -> None:
    """Scores and routes any visit in a published run's window that it has not decided."""
    if len(new := _undecided(_in_window(run), run)):
        _take_in(new, run, outdated=[])


def _changes() -> pl.DataFrame:
    """Each note's `id`, for its own `appointment` and for every booking of the same patient."""
    whose = person_of("appointment__")
    noted = DiaryChange.objects.delivered().annotate(person=whose)
    notes = bulk.read(
        noted,
        *("id", "appointment", "person"),
        team="appointment__clinic__rules__team",
        heard_at="batch__progressed_at",
    )
    if notes.is_empty():
        return notes
    bookings = Appointment.objects.filter(
        patient__in=Patient.objects.of_people(notes["person"].unique()),
        status=Status.BOOKED,
        day__gte=first_day_noted(),
    ).annotate(person=PERSON)
    theirs = bulk.read(bookings, "person", appointment="id", team="clinic__rules__team")
    others = notes.drop("appointment", "team").join(theirs, "person")
    return pl.concat([notes, others], how="diagonal")


def _act_on(changes: pl.DataFrame, team: Team) -> bool:
    """False if the changes must wait for a run that may have begun without them."""
    if not (run := team.runs.filter(date=team.today(), is_replay=False).first()):
        return True  # The night is still to come, and will see them.
    if not run.published_at:
        return False
    if (visits := _in_window(run).filter(Among("pk", changes["appointment"].unique()))).exists():
        outdated = _outdated(changes, run)
        due = pl.concat([_undecided(visits, run), outdated], how="diagonal")
        _take_in(due, run, outdated["score"].to_list())
    return True


def _in_window(run: Run) -> QuerySet[Appointment]:
    days = run.first_day, run.last_day
    return Appointment.objects.filter(clinic__in=run.team.clinics(), day__range=days)


def _undecided(visits: QuerySet[Appointment], run: Run) -> pl.DataFrame:
    decided = Exists(run.decisions.filter(appointment=OuterRef("pk")))
    return bulk.read(visits.filter(~decided, status=Status.BOOKED), "id", "clinic", "day")


def _outdated(changes: pl.DataFrame, run: Run) -> pl.DataFrame:
    """The unworked visits whose `score` is older than the news of their patient."""
    scored = bulk.read(
        unworked(run).filter(appointment__status=Status.BOOKED),
        *("appointment", "score"),
        clinic="appointment__clinic",
        day="appointment__day",
        scored_at="score__scored_at",
    )
    news = changes.group_by("appointment").agg(pl.max("heard_at"))
    outdated = scored.join(news, "appointment").filter(pl.col("scored_at") < pl.col("heard_at"))
    return outdated.select("clinic", "day", "score", id="appointment")


def _take_in(new: pl.DataFrame, run: Run, outdated: list[int]) -> None:
    if new.is_empty():
        revise(run)
        return
    moment = timezone.now()
    wait_for_open_chunks()
    scorer = Scorer.at(moment, run.date, False, weighted_controls)
    clinics, days = new["clinic"].unique().to_list(), new["day"].to_list()
    scored = score_between(scorer, clinics, min(days), max(days), only=new["id"].to_list())
    revise(run, Scored(scorer, *scored, outdated))
