"""Changes a list that staff are already working from, all or nothing."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from interventions.assessing import with_rules
from interventions.benefit.ranking import BENEFIT, Ranking
from interventions.eligibility import PERSON, person_of
from interventions.models import Decision, ListChange, Run, Team, WorkItem
from interventions.models.webhooks import Event
from interventions.publishing import add_decisions, add_items, record_listing
from interventions.queues import Queue, Reason
from interventions.routing import IS_ELIGIBLE, IS_LISTED, assign, contest
from interventions.webhooks.events import announce_list
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.bulk import Among

State = WorkItem.State
MAY_YET_BE_LISTED = [Reason.OVER_CAPACITY, Reason.STATUS_HELD, Reason.VANISHED]
SCORE = ["risk", "baseline", "baseline_visits"]


@dataclass(frozen=True)
class Scored:
    scorer: Scorer
    visits: pl.DataFrame
    features: pl.DataFrame
    # The ids of the scores that some of these replace.
    outdated: list[int]


def unworked(run: Run) -> QuerySet[Decision]:
    """Those that a new score may overturn."""
    is_untouched = Q(
        item__state__in=[State.OPEN, State.REMOVED], item__attempts=0, item__changes=None
    )
    decisions = run.decisions.alias(listed=person_of("item__"), booked=person_of("appointment__"))
    return decisions.filter(Q(item=None) | (is_untouched & Q(listed=F("booked"))))


@transaction.atomic
def revise(run: Run, scored: Scored | None = None) -> None:
    """The newly scored, and those who had no place, contest the free and untouched places."""
    team = Team.objects.select_for_update(no_key=True).get(pk=run.team_id)
    if run != team.runs.latest_list() or not run.list_day:
        return  # The next night got there first.
    now = timezone.now()
    held = _places(run)
    visits = _with_new_scores(run, scored) if scored else _contenders(run, [])
    # The source may have given a visit to another patient, whose score this is not.
    is_theirs = pl.col("former_person").is_null() | (pl.col("former_person") == pl.col("person"))
    visits = with_rules(visits, team, now).filter(is_theirs)

    # With a new score, an untouched patient has to win their place again.
    is_open = pl.col("person").is_in(visits.filter("is_rescored", IS_ELIGIBLE)["person"].implode())
    kept = held.filter(~(is_open & pl.col("is_untouched")))
    placed = contest(visits, kept, team.capacity_on(run.list_day))
    leaving = held.join(placed, ["person", "queue"], "anti")
    joining = placed.join(held, ["person", "queue"], "anti")
    run.items.filter(pk__in=leaving["item_id"]).set_down(State.REMOVED)
    staying = held.join(leaving, "person", "anti").select("person", "item_id")
    items = pl.concat([staying, _open_items(run, joining, visits)])

    routed = assign(visits, placed).join(items, "person", "left")
    changed = _decide(run, routed, leaving, now)
    run.count_decisions()
    run.save(update_fields=["scored", "outreach", "investigate"])
    if changed:
        announce_list(run, Event.LIST_CHANGED, changed)


def _places(run: Run) -> pl.DataFrame:
    """Who is on the list. The untouched stay locked, so that nobody claims one as it is taken."""
    added = ListChange.objects.filter(item__run=run, kind=ListChange.Kind.ADDED).values("item")
    untouched = run.items.filter(state=State.OPEN, attempts=0).exclude(pk__in=added)
    locked = list(untouched.select_for_update(no_key=True).values_list("pk", flat=True))
    standing = run.items.exclude(state=State.REMOVED).annotate(person=PERSON)
    items = bulk.read(standing, "person", "queue", item_id="id")
    items = items.sort("item_id").with_columns(is_untouched=pl.col("item_id").is_in(locked))
    return items.unique("person", keep="last", maintain_order=True)


def _contenders(run: Run, rescored: list[int]) -> pl.DataFrame:
    may_move = Q(item__isnull=False) | Q(reason__in=MAY_YET_BE_LISTED) | Q(Among("pk", rescored))
    visits = bulk.read(
        run.decisions.filter(may_move).annotate(former_person=person_of("item__")),
        "id",
        "former_person",
        "appointment",
        *BENEFIT,
        clinic="appointment__clinic",
        day="appointment__day",
        former_item="item",
        former_queue="queue",
        patient="appointment__patient",
        **{name: f"score__{name}" for name in SCORE},
    )
    return visits.with_columns(is_rescored=pl.col("id").is_in(rescored))


def _with_new_scores(run: Run, scored: Scored) -> pl.DataFrame:
    """Saves them, and returns all the contenders."""
    # Another worker or a caller may have got to some of them while these were being scored.
    decided = bulk.read(run.decisions.all(), "appointment")["appointment"]
    outdated = bulk.read(unworked(run).filter(Among("score", scored.outdated)), "id", "appointment")
    visits = scored.visits.select("appointment", "patient", "clinic", "day", *SCORE)
    visits = Ranking.of(run).apply(visits, scored.features)
    visits = visits.join(outdated, "appointment", "left", maintain_order="left")
    is_due = visits["id"].is_not_null() | ~visits["appointment"].is_in(decided.implode())
    ids = scored.scorer.save(scored.visits.filter(is_due), scored.features.filter(is_due))
    visits = visits.filter(is_due).with_columns(score_id=ids, is_rescored=False)

    rescored, new = visits.drop_nulls("id"), visits.filter(pl.col("id").is_null())
    bulk.update(Decision, rescored.select("id", "score_id", *BENEFIT))
    return pl.concat([_contenders(run, rescored["id"].to_list()), new], how="diagonal_relaxed")


def _open_items(run: Run, joining: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """A patient who regains a place gets their own item back."""
    theirs = visits.select(person="former_person", item_id="former_item")
    taken_off = run.items.filter(state=State.REMOVED, changes=None)
    theirs = theirs.join(bulk.read(taken_off, item_id="id"), "item_id", "semi")
    # One who was on the phone as the list was made still has an earlier night's item.
    waiting = bulk.read(run.team.items.unfinished(), person="patient", item_id="id")
    back = joining.join(pl.concat([waiting, theirs]).unique("person", keep="first"), "person")
    bulk.update(WorkItem, back.select("queue", id="item_id", run_id=pl.lit(run.pk)))
    taken_off.filter(pk__in=back["item_id"]).set_down(State.OPEN)
    added = add_items(run, joining.join(back, "person", "anti"), State.OPEN)
    return pl.concat([back.select(added.columns), added])


def _decide(run: Run, routed: pl.DataFrame, leaving: pl.DataFrame, now: datetime) -> list[int]:
    """Returns the appointments that joined the list or left it."""
    new = routed.filter(pl.col("id").is_null())
    if len(new):
        add_decisions(run, new.drop("id"))
    has_left = pl.col("former_item").is_in(leaving["item_id"].implode())
    has_joined = IS_LISTED & (
        (pl.col("queue") != pl.col("former_queue"))
        | pl.col("item_id").ne_missing(pl.col("former_item"))
    )
    decided = routed.drop_nulls("id")
    changed = decided.filter(has_left | has_joined)
    is_rescored = pl.col("is_rescored")
    # A visit that is only in doubt keeps its place in the call, as it does without a new score.
    is_rejudged = is_rescored & (IS_LISTED | (pl.col("former_queue") == Queue.STANDARD.value))
    # The item stays with a displaced visit: a call made from a printed list is still recorded.
    revised = decided.filter(has_left | has_joined | is_rejudged).select(
        "id",
        "queue",
        reason=pl.when(IS_LISTED | is_rescored)
        .then("reason")
        .otherwise(pl.col("exclusion").fill_null(Reason.DISPLACED.value)),
        item_id=pl.when(IS_LISTED).then("item_id").otherwise("former_item"),
    )
    bulk.update(Decision, revised)
    record_listing(pl.concat([new, changed]).filter(IS_LISTED), now)
    return [*new.filter(IS_LISTED)["appointment"], *changed["appointment"]]
