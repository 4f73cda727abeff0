"""Decides what a row means for the appointment that we hold.

Each row comes with that appointment's values, as columns prefixed `was_`. A held row that
is being replayed also says whether it `is_overtaken` and whether it `is_accepted`.
"""

import json

import polars as pl

from scheduling.columns import DATE_OF
from scheduling.ingest.timing import Timing
from scheduling.statuses import ABSENT, BOOKED, CALLED_OFF, CAME, RESCHEDULED

SLOT = ["day", "start"]
# These follow a booking when it moves.
DETAILS = [
    *("patient_id", "clinic_id", "provider_id", "visit_type_id", "duration_minutes"),
    *("booked_on", "booked_at", "booked_via", "rescheduled_from", "walk_in", "age", "extras"),
    *("first_visit", "video", "copay", "distance_km"),
]
CHANGE = ["changed_on", "changed_at", "changed_by"]
OUTCOME = ["status", *CHANGE, "arrived_at"]
STAMPS = ["confirmed_at", "updated_at"]


def was(name: str) -> pl.Expr:
    return pl.col(f"was_{name}")


def decide(rows: pl.DataFrame, timing: Timing, by_staff: bool) -> pl.DataFrame:
    """Fills each row out to the state it asks for, and says how that differs from ours.

    Adds `is_new`, `is_stale`, `is_move`, `booking_differs`, `outcome_differs`, `differs`, the
    new `as_of`, and any `conflict`.
    """
    rows = rows.with_columns(timing.believable("was_as_of", timing.stated))
    # A row that says nothing of slot or status can't make one that does out of date.
    is_about_visit = pl.col("day").is_not_null() | pl.col("status").is_not_null()
    written = pl.when(is_about_visit).then(timing.as_of(timing.stated_from))
    rows = rows.with_columns(
        is_new=was("id").is_null(),
        is_stale=_is_out_of_date(timing) | _restates_closed_slot(),
        as_of=pl.max_horizontal(written, was("as_of")),
        extras=_merge_extras(rows),
    )
    # An out-of-date row can still fill a blank.
    stale = pl.col("is_stale")
    behind = stale | (timing.stated < timing.believable("was_updated_at", timing.stated))
    if timing.held_since:
        behind |= _was_followed(timing)
    behind = behind.fill_null(False)
    rows = rows.with_columns(
        *(pl.when(~stale).then(name) for name in [*SLOT, *OUTCOME]),
        *(pl.when(~behind).then(name) for name in STAMPS),
        *(pl.when(~behind | was(DATE_OF.get(n, n)).is_null()).then(n) for n in DETAILS),
    )
    rows = rows.with_columns(is_move=_is_move(timing).fill_null(False))
    same_slot = ~pl.col("is_move")
    same_status = same_slot & pl.col("status").fill_null(was("status")).eq(was("status"))
    same_kind = same_status | (same_slot & _both(CALLED_OFF)) | (same_slot & _both(CAME))
    rows = rows.with_columns(
        *(_or_held(name) for name in [*SLOT, *DETAILS, "updated_at"]),
        # The staff form shows every field, so there a blank means "not known".
        *(
            _or_held(name, same_kind & ~(pl.col("status").is_not_null() & by_staff))
            for name in CHANGE
        ),
        _or_held("arrived_at", same_kind),
        _or_held("confirmed_at", same_slot),
        _or_held("status", same_slot).fill_null(BOOKED),
    )
    has_outcome = pl.col("status") != BOOKED
    rows = rows.with_columns(
        booking_differs=_differs([*SLOT, *DETAILS]),
        outcome_differs=_differs(["status"]) | (has_outcome & _differs(OUTCOME)),
    )
    is_overruling = pl.col("is_accepted") if timing.held_since else pl.lit(by_staff)
    return rows.with_columns(
        differs=pl.any_horizontal("booking_differs", "outcome_differs", _differs(STAMPS)),
        conflict=pl.when(~is_overruling).then(_conflict(timing)),
    )


def _differs(names: list[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(was(name)) for name in names)


def _both(statuses: list[str]) -> pl.Expr:
    return pl.col("status").is_in(statuses) & was("status").is_in(statuses)


def _or_held(name: str, applies: pl.Expr | None = None) -> pl.Expr:
    """An absent value leaves ours alone, though a new date never keeps the old time."""
    keep = pl.lit(True) if applies is None else applies
    if date := DATE_OF.get(name):
        keep &= pl.col(date).is_null() | (pl.col(date) == was(date))
    return pl.coalesce(name, pl.when(keep).then(was(name)))


def _merge_extras(rows: pl.DataFrame) -> pl.Series:
    def merged(given: str | None, held: str | None) -> str | None:
        before = json.loads(held or "{}")
        after = before | {k: v for k, v in json.loads(given or "{}").items() if v is not None}
        return held if after == before else json.dumps(after)

    pair = ["extras", "was_extras"]
    pairs = rows.select(pair).unique()
    pairs = pairs.with_columns(
        merged=pl.Series([merged(*p) for p in pairs.rows()], dtype=pl.String)
    )
    return rows.join(pairs, pair, "left", nulls_equal=True, maintain_order="left")["merged"]


def _was_followed(timing: Timing) -> pl.Expr:
    return (timing.written(timing.stated) < was("as_of")).fill_null(False)


def _is_out_of_date(timing: Timing) -> pl.Expr:
    if timing.held_since:
        # What came while it waited may have said nothing of the status, which then still counts.
        return pl.col("is_overtaken") | (_was_followed(timing) & _changes_slot())
    # That an undated booking reached us after its outcome was written does not undo the outcome.
    only_arrived_later = (was("as_of") == was("known_from")) & (was("status") == BOOKED)
    is_first_outcome = only_arrived_later & (pl.col("status") != BOOKED) & ~_changes_slot()
    return (timing.stated < was("as_of")).fill_null(False) & ~is_first_outcome.fill_null(False)


def _restates_closed_slot() -> pl.Expr:
    return (_changes_slot() & (pl.col("status") == pl.col("closed_as"))).fill_null(False)


def _changes_slot() -> pl.Expr:
    return pl.any_horizontal(pl.col(name) != was(name) for name in SLOT).fill_null(False)


def _is_move(timing: Timing) -> pl.Expr:
    """A new time is a move, unless it only corrects when a past visit took place."""
    status = pl.col("status").fill_null(BOOKED)
    moved_at = pl.when(status == BOOKED).then("changed_at")
    written = pl.coalesce(moved_at, timing.written(timing.stated))

    def is_ahead(start: pl.Expr, day: pl.Expr) -> pl.Expr:
        return pl.coalesce(start, timing.clocks.day_end(day)) > written

    other_outcome_on_other_day = (status != was("status")) & (pl.col("day") != was("day"))
    booked_since = (pl.col("booked_on") >= was("day")) & (pl.col("booked_on") > was("booked_on"))
    booked_again = was("status").is_in([*ABSENT, *CALLED_OFF]) & (
        other_outcome_on_other_day | booked_since
    )
    return _changes_slot() & (
        (is_ahead(was("start"), was("day")) & (was("status") == BOOKED))
        | (is_ahead(pl.col("start"), pl.col("day")) & (status == BOOKED))
        | (was("status") == RESCHEDULED)
        | booked_again
    )


def _conflict(timing: Timing) -> pl.Expr:
    status, is_move = pl.col("status"), pl.col("is_move")
    ours = pl.coalesce(was("as_of"), was("outcome_known_from"), was("known_from"))
    # A new extract of an unchanged record does not outrank what staff entered here.
    by_staff = was("channel") == "admin"
    theirs = pl.when(by_staff).then("updated_from").otherwise(timing.stated_from)
    unproven = ~(theirs > ours).fill_null(False)
    erases = unproven & ~is_move & (status != was("status"))
    remedy = " Send a later updated_at if that is meant, or correct it in the admin."
    return (
        pl.when(erases & by_staff)
        .then(pl.format("Says {}, but staff recorded {}." + remedy, status, was("status")))
        .when(erases & (status == BOOKED))
        .then(pl.format("Says booked, which would erase the outcome {}." + remedy, was("status")))
        .when(unproven & is_move & pl.col("closed_as").is_not_null())
        .then(pl.lit("Returns to a slot that this appointment was moved from." + remedy))
        .when(unproven & is_move & (status == RESCHEDULED) & (was("status") != RESCHEDULED))
        .then(pl.lit("Closes a slot that this appointment is not booked in." + remedy))
        .when(
            (status == "no_show")
            & pl.col("outcome_differs")
            & (pl.col("arrived_at").is_not_null() | (~is_move & was("arrived_at").is_not_null()))
        )
        .then(pl.lit("Says no_show, but the patient's arrival is recorded."))
    )
