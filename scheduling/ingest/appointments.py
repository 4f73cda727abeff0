"""Applies rows to the diary: new bookings, moves, corrections and outcomes."""

from collections.abc import Callable

import polars as pl

from scheduling import bulk
from scheduling.ingest import footprints
from scheduling.ingest.changes import note_changes
from scheduling.ingest.rules import CHANGE, DETAILS, OUTCOME, SLOT, STAMPS, decide, was
from scheduling.ingest.timing import Timing
from scheduling.models import Appointment, AppointmentRevision, Batch, EngagementEvent, Outcome
from scheduling.statuses import BOOKED, CALLED_OFF, RESCHEDULED

ID = "appointment_id"


def apply_rows(rows: pl.DataFrame, batch: Batch, timing: Timing) -> pl.DataFrame:
    """Takes rows in the order they were written.

    Returns each `line`'s `result` and `problem`, and whether it `is_stale`.
    """
    replayed = ["is_overtaken", "is_accepted"] if timing.held_since else []
    rows = rows.select(
        "line", ID, "zone", *SLOT, *DETAILS, *OUTCOME, *STAMPS, "updated_from", *replayed
    )
    by_staff = batch.channel == Batch.Channel.ADMIN

    def compare(some: pl.DataFrame) -> pl.DataFrame:
        return decide(_beside_held(some, batch), timing, by_staff)

    results = []
    if rows[ID].is_duplicated().any():
        rows = rows.with_columns(pl.col(DETAILS).forward_fill().over(ID))
        old_news = _old_news(rows, compare, batch)
        results.append(rows.filter(old_news).select("line", result=pl.lit("unchanged")))
        rows = rows.filter(~old_news)

    # An appointment's second row must see what its first did.
    rows = rows.with_columns(turn=pl.int_range(pl.len()).over(ID))
    for turn in rows.sort("turn", maintain_order=True).partition_by("turn"):
        decided = compare(turn)
        _write(decided.filter(pl.col("conflict").is_null()), batch, timing)
        results.append(decided.select("line", "is_stale", result=_result(), problem=_remark()))
    return pl.concat(results, how="diagonal")


def _old_news(rows: pl.DataFrame, compare: Callable, batch: Batch) -> pl.Series:
    """A log that is sent again ends where we already are. Replaying it would flip-flop."""
    outcomes = Outcome.objects.filter(
        bulk.Among("appointment__external_id", rows[ID].unique()), appointment__source=batch.source
    )
    recorded = bulk.read(outcomes, "status", appointment_id="appointment__external_id").unique()
    start = pl.when(pl.col("day").is_not_null()).then(pl.struct(SLOT)).forward_fill().over(ID)
    so_far = rows.with_columns(start.struct.unnest(), pl.col("status").forward_fill().over(ID))
    compared = compare(so_far).join(
        recorded.with_columns(is_recorded=True), [ID, "status"], "left", maintain_order="left"
    )
    is_news = (pl.col("status") != BOOKED) & pl.col("is_recorded").is_null()
    restates = ~pl.col("differs") & ~pl.col("is_stale") & ~is_news.cum_max()
    followed = restates.shift(-1, fill_value=False).cum_max(reverse=True).over(ID)
    return pl.Series(compared.select(followed).to_series())


def _remark() -> pl.Expr:
    older = pl.when("is_stale").then(pl.lit("Older than what we hold, so it only filled blanks."))
    return pl.coalesce("conflict", older)


def _result() -> pl.Expr:
    return (
        pl.when(pl.col("conflict").is_not_null())
        .then(pl.lit("rejected"))
        .when("is_new")
        .then(pl.lit("created"))
        .when("differs")
        .then(pl.lit("updated"))
        .otherwise(pl.lit("unchanged"))
    )


def _beside_held(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    named = Appointment.objects.filter(
        bulk.Among("external_id", rows[ID].unique()), source=batch.source
    )
    held = bulk.read(
        named.filter(is_current=True).with_present_outcome(),
        *("id", "external_id", "status", "as_of", "known_from", "previous_id", "batch_id"),
        *(*SLOT, *DETAILS, *STAMPS),
        **{name: f"present__{name}" for name in OUTCOME[1:]},
        outcome_id="present__id",
        outcome_known_from="present__known_from",
        channel="present__batch__channel",
        outcome_is_history="present__batch__is_history",
        is_history="batch__is_history",
    ).select(pl.all().name.prefix("was_"))
    closed = bulk.read(
        named.filter(is_current=False), *SLOT, appointment_id="external_id", closed_as="status"
    ).unique([ID, *SLOT])
    return rows.join(
        held, left_on=ID, right_on="was_external_id", how="left", maintain_order="left"
    ).join(closed, [ID, *SLOT], "left", nulls_equal=True, maintain_order="left")


def _write(rows: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    rows = rows.with_columns(batch_id=pl.lit(batch.pk, pl.Int64))
    footprints.restated(Appointment, rows["was_id"], batch)
    # Remembered even when nothing changed, or an older update arriving late would win.
    reaffirmed = rows.filter(~pl.col("differs"), timing.stated.is_not_null())
    reaffirmed = reaffirmed.filter(pl.col("as_of").ne_missing(was("as_of")))
    reaffirmed = reaffirmed.select("as_of", id="was_id")
    footprints.update(Appointment, reaffirmed, batch, footprints.Action.RESTATED)

    rows = rows.filter("differs")
    if rows.is_empty():
        return
    opens_slot = pl.col("is_new") | pl.col("is_move")
    opened = _open_slots(rows.filter(opens_slot), batch, timing)
    amended = _amend(rows.filter(~opens_slot), batch, timing)
    _add_outcomes(opened, batch, timing)
    _correct_outcomes(amended.filter("outcome_differs"), batch, timing)
    for written in (opened, amended):
        _add_confirmations(written, batch, timing)
        note_changes(written, batch)


def _open_slots(rows: pl.DataFrame, batch: Batch, timing: Timing) -> pl.DataFrame:
    # On a row that is itself called off, the change columns are about that and not the move.
    about_move = ~pl.col("status").is_in(CALLED_OFF)
    moved = pl.coalesce(
        was("outcome_known_from"),
        pl.when(about_move).then(timing.change_made()),
        timing.stated,
        timing.clocks.day_end(was("day")),
    )
    made = timing.booking_made()
    rebooked = pl.when(pl.col("booked_at") > was("booked_at")).then(made)
    rows = rows.with_columns(
        known_from=timing.known(pl.when("is_new").then(made).otherwise(rebooked.fill_null(moved))),
        left_at=timing.known(moved, "was_day"),
    )

    left = rows.filter("is_move")
    closed_as = was("status").replace(BOOKED, RESCHEDULED)
    closed = left.select(id="was_id", is_current=False, status=closed_as)
    footprints.update(Appointment, closed, batch)
    closures = left.filter(was("status") == BOOKED).select(
        "batch_id",
        *(pl.when(about_move).then(name) for name in CHANGE),
        appointment_id="was_id",
        status=pl.lit(RESCHEDULED),
        known_from="left_at",
    )
    footprints.insert(Outcome, closures, batch)
    note_changes(left.select(id="was_id", day="was_day"), batch)

    slots = rows.with_columns(
        external_id=ID, source_id=batch.source_id, is_current=True, previous_id="was_id"
    )
    return rows.with_columns(footprints.insert(Appointment, slots, batch))


def _amend(rows: pl.DataFrame, batch: Batch, timing: Timing) -> pl.DataFrame:
    rows = rows.with_columns(id="was_id")
    corrected = rows.filter("booking_differs").with_columns(
        known_from=timing.corrected("was_known_from", "was_is_history")
    )
    kept = [*SLOT, *DETAILS, "previous_id", "batch_id", "known_from"]
    revisions = corrected.select(
        *(was(name).alias(name) for name in kept), appointment_id="id", known_until="known_from"
    )
    # An undo takes the former booking from its revision.
    footprints.insert(AppointmentRevision, revisions, batch)
    bulk.update(Appointment, corrected.select("id", *SLOT, *DETAILS, "batch_id", "known_from"))
    footprints.update(Appointment, rows.select("id", "status", *STAMPS, "as_of"), batch)
    return rows


def _add_outcomes(
    rows: pl.DataFrame, batch: Batch, timing: Timing, not_before: pl.Expr | None = None
) -> None:
    known = timing.known(timing.outcome_reached())
    outcomes = rows.filter(pl.col("status") != BOOKED).select(
        *OUTCOME,
        "batch_id",
        appointment_id="id",
        known_from=known if not_before is None else pl.max_horizontal(known, not_before),
    )
    footprints.insert(Outcome, outcomes, batch)


def _correct_outcomes(rows: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    had_one = was("outcome_id").is_not_null()
    superseded = pl.when(had_one).then(
        timing.corrected("was_outcome_known_from", "was_outcome_is_history")
    )
    ended = rows.filter(had_one).select(id="was_outcome_id", known_until=superseded)
    footprints.update(Outcome, ended, batch)
    _add_outcomes(rows, batch, timing, not_before=superseded)


def _add_confirmations(rows: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    confirmed = pl.col("confirmed_at")
    rows = rows.filter(confirmed.is_not_null(), confirmed.ne_missing(was("confirmed_at")))
    if len(moved := rows.filter(was("previous_id").is_not_null())):
        # A confirmation carried over from before a move was for the old slot.
        closed = Appointment.objects.filter(
            bulk.Among("external_id", moved[ID]), source=batch.source, is_current=False
        )
        old = bulk.read(closed, "confirmed_at", appointment_id="external_id")
        rows = rows.join(old, [ID, "confirmed_at"], "anti")
    events = rows.select(
        "patient_id",
        appointment_id="id",
        kind=pl.lit(EngagementEvent.Kind.CONFIRMED.value),
        occurred_at=confirmed,
        known_from=timing.heard(confirmed),
    )
    footprints.insert(EngagementEvent, events, batch)
