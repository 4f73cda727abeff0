"""Holds rows for review, and keeps those that wait in step with the rows that follow them."""

from hashlib import blake2b

import polars as pl
from django.db.models import F
from django.db.models.functions import Coalesce

from scheduling import bulk
from scheduling.clock import INSTANT
from scheduling.ingest import footprints
from scheduling.ingest.changes import note_changes_to
from scheduling.ingest.problems import NO_SUCH_VISIT, PROBLEM
from scheduling.ingest.timing import Timing
from scheduling.models import Appointment, Batch, Rejection
from scheduling.statuses import BOOKED, RESCHEDULED

ID = "appointment_id"
State = Rejection.State
UNKNOWN = pl.col("unknown_status")
IS_REJECTED = pl.col("result") == "rejected"


def hold(results: pl.DataFrame, batch: Batch, timing: Timing) -> pl.DataFrame:
    """Adds whether each row `is_held`, and when it was `overtaken_at` if it is old news already."""
    waiting = _waiting_for(results[ID], batch)
    staying = waiting.filter(state=State.WAITING.value) if timing.held_since else waiting
    results = _behind_held_bookings(results, staying)
    is_held = IS_REJECTED & (pl.col("is_readable") | UNKNOWN.is_not_null())
    results = results.with_columns(is_held=is_held, overtaken_at=pl.lit(None, INSTANT))
    if waiting.is_empty() and not results["is_held"].any():
        return results

    origin = pl.lit(batch.replay_of_id or batch.pk, pl.Int64)
    # A file may list a moved booking's old slot after its new one.
    place = pl.when(pl.col("status") == RESCHEDULED).then(0).otherwise("line")
    news = results.filter(~IS_REJECTED, ~pl.col("is_stale"), pl.col("status").is_not_null())
    news = news.select(ID, "written_at", origin=origin, line=place)

    overtaken = _overtaken(waiting.filter(pl.col("overtaken_at").is_null()), news)
    footprints.update(Rejection, overtaken.select("id", overtaken_at=timing.now), batch)
    # A row that was at odds with a status needs no decision once that status has been restated.
    _supersede(overtaken.filter(UNKNOWN.is_null())["id"], batch)

    held = results.filter("is_held").with_columns(origin=origin)
    old = pl.concat([_overtaken(held, news)["line"], _older_than_held(held, batch, timing)])
    note_changes_to(pl.concat([held[ID], overtaken[ID]]), batch)
    is_old = pl.col("line").is_in(old.implode())
    return results.with_columns(overtaken_at=pl.when(is_old).then(timing.now))


def with_review(held: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """Readies held rows to be stored. A nightly file repeats its rows, but each waits only once."""
    digests = [blake2b(row.encode(), digest_size=16).hexdigest() for row in held["row"]]
    held = held.with_columns(external_id=ID, digest=pl.Series(digests, dtype=pl.String))
    same = ["external_id", "digest"]
    earlier = Rejection.objects.filter(
        bulk.Among("external_id", held[ID]), is_held=True, batch__source=batch.source
    )
    earlier = earlier.filter(state__in=[State.WAITING, State.DISMISSED])
    repeated = bulk.read(earlier, "id", "state", *same, first_written_at="written_at").join(
        held.group_by(same).agg(pl.max("written_at")), same
    )
    is_older = pl.col("first_written_at") <= pl.col("written_at")
    _supersede(repeated.filter(is_older, state=State.WAITING.value)["id"], batch)

    dismissed = repeated.filter(state=State.DISMISSED.value)["digest"]
    state = (
        pl.when(UNKNOWN.is_not_null())
        .then(pl.lit(State.WAITING.value))
        .when(pl.col("overtaken_at").is_not_null())
        .then(pl.lit(State.SUPERSEDED.value))
        .when(pl.col("digest").is_in(dismissed.implode()))
        .then(pl.lit(State.DISMISSED.value))
        .otherwise(pl.lit(State.WAITING.value))
    )
    settled_at = pl.when(state != State.WAITING.value).then(pl.lit(batch.started_at, INSTANT))
    return held.with_columns(state=state, settled_at=settled_at)


def _waiting_for(ids: pl.Series, batch: Batch) -> pl.DataFrame:
    rows = Rejection.objects.unsettled().filter(batch__source=batch.source)
    rows = (
        rows.filter(bulk.Among("external_id", ids.drop_nulls())) if rows.exists() else rows.none()
    )
    return bulk.read(
        rows.annotate(origin=Coalesce("batch__replay_of", "batch")),
        *("id", "origin", "line", "state", "unknown_status", "written_at", "overtaken_at"),
        appointment_id="external_id",
    )


def _behind_held_bookings(results: pl.DataFrame, waiting: pl.DataFrame) -> pl.DataFrame:
    """News of a visit whose booking is held waits with it. A cancellation must not be lost."""
    is_orphan = PROBLEM.str.starts_with(NO_SUCH_VISIT)
    if results.filter(is_orphan).is_empty():
        return results
    bookings = pl.concat([some.select(ID, UNKNOWN) for some in (waiting, results)]).drop_nulls()
    behind = results.filter(is_orphan).select("line", ID).join(bookings.unique(ID), ID)
    cause = pl.lit("The row that books this appointment is held, so this one waits with it.")
    return results.update(behind.select("line", UNKNOWN, problem=cause), on="line")


def _overtaken(held: pl.DataFrame, news: pl.DataFrame) -> pl.DataFrame:
    is_later = pl.lit(False)
    for name in ("line", "origin", "written_at"):
        ours, theirs = pl.col(name), pl.col(f"{name}_right")
        is_later = (theirs > ours) | ((theirs == ours) & is_later)
    return held.join(news, ID).filter(is_later).unique(["origin", "line"])


def _older_than_held(held: pl.DataFrame, batch: Batch, timing: Timing) -> pl.Series:
    visits = Appointment.objects.filter(
        bulk.Among("external_id", held[ID]), source=batch.source, is_current=True
    )
    # As in the rules: that an undated booking arrived later does not make a status out of date.
    visits = visits.exclude(status=BOOKED, as_of=F("known_from"))
    ours = bulk.read(visits, "id", "as_of", appointment_id="external_id")
    written = pl.col("written_at")
    older = held.join(ours, ID).filter("is_dated", written < timing.believable("as_of", written))
    footprints.restated(Appointment, older["id"], batch)
    return older["line"]


def _supersede(ids: pl.Series, batch: Batch) -> None:
    settled = ids.to_frame().with_columns(
        state=pl.lit(State.SUPERSEDED.value), settled_at=pl.lit(batch.started_at, INSTANT)
    )
    footprints.update(Rejection, settled, batch)
