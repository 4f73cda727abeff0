"""Applies rows that are about a visit, and whatever they say of its patient and clinic."""

import polars as pl

from scheduling.bulk import Among
from scheduling.ingest.appointments import apply_rows
from scheduling.ingest.delivery import SKIPPED, Delivery
from scheduling.ingest.directory import register
from scheduling.ingest.holding import hold
from scheduling.ingest.patients import heed_stops, link_patients, update_patients
from scheduling.ingest.problems import FORBIDDEN, NOT_A_VISIT, PROBLEM
from scheduling.ingest.quality import doubts_about_visits
from scheduling.ingest.screening import screen
from scheduling.ingest.timing import Timing
from scheduling.ingest.vanishing import bring_back
from scheduling.models import Appointment, Batch
from scheduling.statuses import BOOKED


def apply_appointment_rows(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """Returns each `line`'s `result`, `problem` and `appointment_id`, and if it `is_held`.

    With them come what a held row must remember, and the data-quality checks that doubt a row.
    """
    rows, replay = screen(rows, batch, delivery), delivery.replay
    timing = Timing.of(batch, rows, replay.arrived_at if replay else None)
    if replay:
        rows = rows.join(replay.rows, "line", maintain_order="left")
    else:
        rows = rows.with_columns(written_at=timing.written(timing.stated))
    results = rows.select(
        *("line", "appointment_id", "problem", "status", "unknown_status", "written_at"),
        result=pl.lit("rejected"),
        is_stale=False,
        is_readable=PROBLEM.is_null(),
        is_dated=timing.stated.is_not_null(),
    )
    if len(usable := rows.filter(PROBLEM.is_null())):
        results = _apply_usable(usable, results, batch, delivery, timing)

    rejected = rows.join(results.filter(result="rejected"), "line", "semi")
    heed_stops(rejected.filter("is_in_line", PROBLEM.ne_missing(FORBIDDEN)), batch, timing)
    bring_back(results.filter(PROBLEM.ne_missing(FORBIDDEN)), batch, timing)
    return _skip_other_entries(hold(results, batch, timing), batch)


def _skip_other_entries(results: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """An open slot or a note is no fault, unless we would go on calling about it as a booking."""
    is_other, id = PROBLEM.eq_missing(NOT_A_VISIT), pl.col("appointment_id")
    if (ids := results.filter(is_other)["appointment_id"]).is_empty():
        return results
    bookings = Appointment.objects.filter(
        Among("external_id", ids.drop_nulls()), source=batch.source, is_current=True, status=BOOKED
    )
    is_booked = id.is_in(list(bookings.values_list("external_id", flat=True))).fill_null(False)
    cause = f"{NOT_A_VISIT} We hold it as booked: send it as cancelled or entered_in_error."
    return results.with_columns(
        result=pl.when(is_other & ~is_booked).then(pl.lit(SKIPPED)).otherwise("result"),
        problem=pl.when(is_other & is_booked).then(pl.lit(cause)).otherwise(PROBLEM),
    )


def _apply_usable(
    rows: pl.DataFrame, results: pl.DataFrame, batch: Batch, delivery: Delivery, timing: Timing
) -> pl.DataFrame:
    rows, patients = link_patients(register(rows, batch, delivery.reading), batch, timing)
    applied = apply_rows(rows, batch, timing)
    accepted = rows.join(applied.filter(result="rejected"), "line", "anti", maintain_order="left")
    changed_patient = update_patients(accepted, patients, batch, timing)
    result = pl.col("result")
    results = results.update(applied, on="line").with_columns(
        pl.when(pl.col("line").is_in(changed_patient.implode()))
        .then(result.replace("unchanged", "updated"))
        .otherwise(result)
    )
    return results.join(doubts_about_visits(accepted, timing), "line", "left")
