"""Skips rows that would bring back what was erased or purged. Nothing of them is stored."""

from datetime import date

import polars as pl
from django.conf import settings
from django.db.models import QuerySet

from scheduling.bulk import Among
from scheduling.clock import first_instant
from scheduling.ingest.delivery import SKIPPED
from scheduling.ingest.problems import PROBLEM
from scheduling.models import Appointment, Batch, DiaryStart, Patient, Tombstone
from scheduling.tombstones import buried

ERASED = "It is about a patient who has been erased."
TOO_OLD = "It is older than the retention period."
PATIENT, VISIT = pl.col("patient_id"), pl.col("appointment_id")


def flag_unwanted(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """This outranks any other problem, because a rejected or held row would be kept."""
    found = {}
    if (stones := Tombstone.objects.filter(source=batch.source_id, erasure__gt=0)).exists():
        found[ERASED] = _is_erased(rows, batch.source_id, stones)
    if start := DiaryStart.objects.first():
        found[TOO_OLD] = IS_OLD[batch.kind](rows, batch, start.first_day)
    if not found:
        return rows
    cause = pl.coalesce(pl.when(is_so).then(pl.lit(text)) for text, is_so in found.items())
    return rows.with_columns(
        pl.when(cause.is_null()).then(pl.col("^unknown_status$")),
        problem=pl.coalesce(cause, PROBLEM),
    )


def skip_unwanted(results: pl.DataFrame) -> pl.DataFrame:
    is_unwanted = PROBLEM.is_in([ERASED, TOO_OLD])
    return results.with_columns(
        result=pl.when(is_unwanted).then(pl.lit(SKIPPED)).otherwise("result")
    )


def _is_erased(rows: pl.DataFrame, source: int, stones: QuerySet[Tombstone]) -> pl.Expr:
    naming = pl.col("^(patient_id|merged_into)$")
    named = rows.select(naming).unpivot()["value"]
    patients = buried("patient", source, _distinct(named), stones)
    is_erased = pl.any_horizontal(naming.is_in(list(patients)))
    if "appointment_id" in rows.columns:
        # The source may give an erased patient's booking to someone else, whom it then names.
        unnamed = rows.filter(PATIENT.is_null())["appointment_id"]
        visits = buried("visit", source, _distinct(unnamed), stones)
        is_erased |= PATIENT.is_null() & VISIT.is_in(list(visits - _held_visits(visits, source)))
    return is_erased


def _old_visits(rows: pl.DataFrame, batch: Batch, first_day: date) -> pl.Expr:
    """One that we still hold can be corrected, and the next purge then judges it."""
    is_old = pl.col("day") < first_day
    held = _held_visits(_distinct(rows.filter(is_old)["appointment_id"]), batch.source_id)
    return is_old & ~VISIT.is_in(list(held))


def _old_events(rows: pl.DataFrame, batch: Batch, first_day: date) -> pl.Expr:
    return pl.col("occurred_at") < first_instant(first_day, settings.TIME_ZONE)


def _purged_patients(rows: pl.DataFrame, batch: Batch, first_day: date) -> pl.Expr:
    """A file may list everyone there has ever been. A message, or a recent change, is news."""
    if batch.channel != Batch.Channel.FILE:
        return pl.lit(False)
    ids, source = _distinct(rows["patient_id"]), batch.source_id
    held = Patient.objects.filter(Among("external_id", ids), source=source, has_own_id=True)
    ids -= set(held.values_list("external_id", flat=True))
    purged = list(buried("patient", source, ids, Tombstone.objects.filter(erasure=None)))
    is_news = pl.col("updated_at") >= first_instant(first_day, settings.TIME_ZONE)
    is_merged_with_another = ~pl.col("merged_into").is_in(purged)
    # Without it, a later booking would bring them back as someone who may be contacted.
    refuses = pl.any_horizontal("do_not_contact", ~pl.col("sms_consent"), ~pl.col("email_consent"))
    return PATIENT.is_in(purged) & ~(is_news | is_merged_with_another | refuses).fill_null(False)


IS_OLD = {
    Batch.Kind.APPOINTMENTS.value: _old_visits,
    Batch.Kind.EVENTS.value: _old_events,
    Batch.Kind.PATIENTS.value: _purged_patients,
}


def _distinct(ids: pl.Series) -> set[str]:
    """An id with a NUL in it is rejected, and PostgreSQL can't be asked about one."""
    return set(ids.filter(~ids.str.contains("\0", literal=True)).unique())


def _held_visits(ids: set[str], source: int) -> set[str]:
    held = Appointment.objects.filter(Among("external_id", ids), source=source, is_current=True)
    return set(held.values_list("external_id", flat=True)) if ids else set()
