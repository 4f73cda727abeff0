"""Gives each row its place and id, and finds the problems that only other rows reveal."""

import polars as pl

from scheduling import bulk
from scheduling.clock import INSTANT
from scheduling.columns import REQUIRED
from scheduling.ingest.delivery import Delivery
from scheduling.ingest.derived_ids import derive_ids
from scheduling.ingest.directory import find_clinics
from scheduling.ingest.local_times import localise
from scheduling.ingest.problems import FORBIDDEN, NO_SUCH_VISIT, PROBLEM, flag, unknown_status
from scheduling.ingest.unwanted import flag_unwanted
from scheduling.models import Appointment, Batch
from scheduling.statuses import BOOKED, RESCHEDULED

ID = "appointment_id"
MOST_ROWS_PER_ID = 100


def screen(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """Returns the rows in the order in which they were written.

    One whose only problem is its status keeps that as its `unknown_status`.
    """
    rows = _with_held_links(_share_within_id(rows), batch)
    rows = find_clinics(rows, batch.source, delivery.reading)
    rows = localise(rows, delivery.kind, delivery.reading)
    # A check-in is an attendance, even while the source still says booked.
    has_come = pl.col("arrived_at").is_not_null() & (pl.col("status").fill_null(BOOKED) == BOOKED)
    rows = rows.with_columns(status=pl.when(has_come).then(pl.lit("attended")).otherwise("status"))
    written = pl.coalesce("updated_at", pl.lit(batch.extracted_at, INSTANT))
    # A file may list a moved booking's old slot after its new one.
    rows = derive_ids(rows).sort(written, pl.col("status").ne_missing(RESCHEDULED), "line")

    if delivery.only_clinics is not None:
        rows = _keep_to(delivery.only_clinics, rows, batch)

    unknown = pl.col("unknown_status")
    status = pl.coalesce("status", unknown)
    given = {"start": pl.col("day").is_not_null(), "status": status.is_not_null()}
    exists = pl.col("held_clinic_id").is_not_null()
    if rows[ID].is_duplicated().any():
        rows = _check_repeats(rows)
        books = pl.all_horizontal(*given.values(), PROBLEM.is_null(), unknown.is_null())
        exists |= books.cum_max().over(ID)
    for name in REQUIRED:
        cause = f"{NO_SUCH_VISIT}, and {name} is missing."
        rows = rows.with_columns(problem=flag(~exists & ~given[name], cause))
    rows = rows.with_columns(
        pl.when(PROBLEM.is_null()).then(unknown),
        problem=flag(unknown.is_not_null(), unknown_status(unknown)),
    )
    return flag_unwanted(rows, batch)


def _share_within_id(rows: pl.DataFrame) -> pl.DataFrame:
    if not rows[ID].drop_nulls().is_duplicated().any():
        return rows
    return rows.with_columns(
        pl.when(pl.col(ID).is_not_null())
        .then(pl.col(name).forward_fill().backward_fill().over(ID))
        .otherwise(name)
        for name in ("clinic", "patient_id")
    )


def _with_held_links(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """A row that leaves something out relies on the appointment that we hold."""
    partial = rows.filter(pl.any_horizontal(pl.col("clinic", "patient_id", *REQUIRED).is_null()))
    appointments = Appointment.objects.filter(
        bulk.Among("external_id", partial[ID].drop_nulls()), source=batch.source, is_current=True
    )
    held = bulk.read(
        appointments,
        appointment_id="external_id",
        held_clinic_id="clinic_id",
        held_patient_id="patient_id",
    )
    return rows.join(held, ID, "left", maintain_order="left")


def _keep_to(clinics: frozenset[int], rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """Neither into nor out of a clinic that the sender is not allowed."""
    named = Appointment.objects.filter(
        bulk.Among("external_id", rows[ID]), source=batch.source, is_current=True
    )
    elsewhere = list(named.exclude(clinic__in=clinics).values_list("external_id", flat=True))
    allowed = pl.col("clinic_id").is_in(list(clinics)).fill_null(False) & ~pl.col(ID).is_in(
        elsewhere
    )
    return rows.with_columns(problem=pl.when(allowed).then(PROBLEM).otherwise(pl.lit(FORBIDDEN)))


def _check_repeats(rows: pl.DataFrame) -> pl.DataFrame:
    crowded = pl.int_range(pl.len()).over(ID) >= MOST_ROWS_PER_ID
    first = pl.col("patient_id", "line").first().over(ID, "updated_at").name.prefix("first_")
    rows = rows.with_columns(
        first, problem=flag(crowded, f"More than {MOST_ROWS_PER_ID} rows share this id.")
    )
    cause = pl.format("Line {} gives the same appointment id to another patient.", "first_line")
    return rows.with_columns(
        problem=flag(pl.col("patient_id") != pl.col("first_patient_id"), cause)
    )
