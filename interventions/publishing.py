"""Writes a run's scores, decisions and work items, all or nothing."""

from datetime import datetime

import polars as pl
from django.db import transaction
from django.utils import timezone

from interventions import chores
from interventions.benefit.ranking import Ranking
from interventions.eligibility import promised
from interventions.models import Decision, Run, Team, WorkItem
from interventions.models.webhooks import Event
from interventions.routing import IS_LISTED
from interventions.webhooks.events import announce_list
from interventions.windows import Window
from risk.models import Score
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.models import EngagementEvent

State = WorkItem.State


@transaction.atomic
def publish(
    run: Run,
    window: Window,
    scorer: Scorer,
    routed: pl.DataFrame,
    features: pl.DataFrame,
    ranking: Ranking | None = None,
) -> None:
    Team.objects.select_for_update(no_key=True).get(pk=run.team_id)
    last_published = run.published_at
    run.refresh_from_db()
    if run.published_at != last_published:
        return  # An overlapping run got there first.

    listed = routed.filter(IS_LISTED)
    patients = listed.select("person", "queue").unique().sort("person")
    if scorer.is_replay:
        _clear_replay(run)
        items = add_items(run, patients, State.REPLAY)
    else:
        run.team.items.filter(pk__in=promised(run.team, scorer.moment)).update(run=run)
        items = _carry_or_add_items(run, patients)
        record_listing(listed, scorer.moment)

    scored = routed.with_columns(score_id=scorer.save(routed, features))
    add_decisions(run, scored.join(items, "person", "left"))
    _describe(run, window, scorer)
    if ranking:
        run.benefit_model, run.benefit_obstacle = ranking.model, ranking.obstacle
    run.count_decisions()
    run.published_at = timezone.now()
    run.save()
    announce_list(run, Event.LIST_READY)
    chores.routing.nudge()  # For what arrived while it was being made.


def add_decisions(run: Run, routed: pl.DataFrame) -> None:
    item = pl.when(IS_LISTED).then("item_id")
    bulk.insert(
        Decision, routed.with_columns(run_id=run.pk, appointment_id="appointment", item_id=item)
    )


def _clear_replay(run: Run) -> None:
    """Nobody acted on a replay, so it can be made afresh with today's settings and models."""
    Score.objects.filter(pk__in=list(run.decisions.values_list("score", flat=True))).delete()
    run.items.all().delete()


def add_items(run: Run, patients: pl.DataFrame, state: State) -> pl.DataFrame:
    rows = patients.with_columns(
        patient_id="person",
        team_id=run.team_id,
        run_id=run.pk,
        state=pl.lit(state.value),
        attempts=0,
    )
    return patients.select("person", item_id=bulk.insert(WorkItem, rows))


def _carry_or_add_items(run: Run, patients: pl.DataFrame) -> pl.DataFrame:
    """Never sets the state of an item that staff hold or have finished."""
    unfinished = run.team.items.unfinished()
    todays = run.items.exclude(state=State.REMOVED)
    held = bulk.read(unfinished | todays, item_id="id", person="patient")
    carried = patients.join(held.sort("item_id").unique("person", keep="last"), "person")
    bulk.update(WorkItem, carried.select("queue", id="item_id", run_id=pl.lit(run.pk)))
    on_the_phone = run.team.items.being_called()
    unfinished.exclude(run=run).exclude(pk__in=on_the_phone).set_down(State.EXPIRED)
    added = add_items(run, patients.join(carried, "person", "anti"), State.OPEN)
    return pl.concat([carried.select(added.columns), added])


def record_listing(listed: pl.DataFrame, moment: datetime) -> None:
    """This is how training learns which visits were not left to themselves."""
    events = (
        EngagementEvent(
            patient_id=patient,
            appointment_id=appointment,
            kind=EngagementEvent.Kind.LISTED,
            occurred_at=moment,
            known_from=moment,
        )
        for patient, appointment in listed.select("patient", "appointment").iter_rows()
    )
    EngagementEvent.objects.bulk_create(events, ignore_conflicts=True)


def _describe(run: Run, window: Window, scorer: Scorer) -> None:
    run.is_replay, run.moment, run.model = scorer.is_replay, scorer.moment, scorer.model
    run.list_day, run.first_day, run.last_day = window.list_day, window.first_day, window.last_day
    before = run.team.runs.published().filter(is_replay=False, date__lt=run.date).order_by("date")
    if not scorer.is_replay and (last := before.last()):
        run.nights_missed = (run.date - last.date).days - 1
