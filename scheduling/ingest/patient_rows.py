"""Applies rows that are about a patient alone: their details, and merges."""

from contextlib import suppress
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from scheduling import bulk
from scheduling.clock import ALWAYS, INSTANT
from scheduling.ingest import footprints
from scheduling.ingest.delivery import Delivery
from scheduling.ingest.local_times import localise
from scheduling.ingest.patients import DATED, STOPS, heed_stops, link_patients, update_patients
from scheduling.ingest.problems import FORBIDDEN, PROBLEM, flag
from scheduling.ingest.quality import doubts_about_patients
from scheduling.ingest.timing import Timing
from scheduling.ingest.unwanted import flag_unwanted
from scheduling.merges import CannotMerge, merge_patients
from scheduling.models import Appointment, Batch, Patient, PatientRevision

NO_VISIT: dict[str, Any] = {
    "appointment_id": pl.String,
    "held_patient_id": pl.Int64,
    **dict.fromkeys(("day", "booked_on"), pl.Date),
    **dict.fromkeys(("start", "booked_at"), INSTANT),
}


def apply_patient_rows(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """Returns each `line`'s `result` and `problem`, and the data-quality checks that doubt it."""
    rows = on_sources_clock(rows, batch, delivery).with_columns(
        pl.lit(None, dtype).alias(name) for name, dtype in NO_VISIT.items()
    )
    rows = rows.with_columns(problem=flag(pl.col("patient_id").is_null(), "patient_id is missing."))
    is_barred = pl.any_horizontal(
        barred(rows, name, batch, delivery) for name in ("patient_id", "merged_into")
    )
    rows = rows.with_columns(problem=flag(is_barred, FORBIDDEN))
    timing = Timing.of(batch, rows)
    heed_stops(rows.filter(PROBLEM.is_not_null(), "is_in_line", ~is_barred), batch, timing)
    results = rows.select("line", "problem", result=pl.lit("rejected"))
    if (usable := rows.filter(PROBLEM.is_null())).is_empty():
        return results

    linked, held = link_patients(usable, batch, timing)
    footprints.restated(Patient, held["patient_id"], batch)
    changed = update_patients(linked, held, batch, timing)
    if batch.is_history:
        _fill_earlier_blanks(held["patient_id"], batch)
    changed = pl.concat([changed, _merge(linked, batch)])
    is_new = ~pl.col("patient_id").is_in(held["patient_id"].implode())
    result = (
        pl.when(is_new & pl.col("patient_id").is_first_distinct())
        .then(pl.lit("created"))
        .when(pl.col("line").is_in(changed.implode()))
        .then(pl.lit("updated"))
        .otherwise(pl.lit("unchanged"))
    )
    results = results.update(linked.select("line", result=result), on="line")
    return results.join(doubts_about_patients(usable, timing), "line", "left")


def on_sources_clock(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """For rows that name no clinic."""
    zone = delivery.reading.timezone or batch.source.timezone
    rows = localise(rows.with_columns(zone=pl.lit(zone)), delivery.kind, delivery.reading)
    return flag_unwanted(rows, batch)


def barred(rows: pl.DataFrame, column: str, batch: Batch, delivery: Delivery) -> pl.Expr:
    """Whether the column names a patient whose visits are all at clinics closed to the sender."""
    if delivery.only_clinics is None:
        return pl.lit(False)
    visits = Appointment.objects.filter(patient=OuterRef("pk"))
    elsewhere = _named(rows[column], batch).filter(
        Exists(visits), ~Exists(visits.filter(clinic__in=delivery.only_clinics))
    )
    ids = list(elsewhere.values_list("external_id", flat=True))
    return pl.col(column).is_in(ids).fill_null(False)


def ensure_patients(ids: pl.Series, batch: Batch) -> dict[str, int]:
    """Our id for each of the source's. One that is new gets a record with no details yet."""
    ids = ids.drop_nulls().unique()
    held = dict(_named(ids, batch).values_list("external_id", "pk"))
    new = pl.DataFrame({"external_id": ids.filter(~ids.is_in(list(held))).sort()})
    new = new.with_columns(source_id=batch.source_id, has_own_id=True)
    created = footprints.insert(Patient, new, batch)
    blank = pl.DataFrame({"patient_id": created}).with_columns(known_from=ALWAYS, batch_id=batch.pk)
    footprints.insert(PatientRevision, blank, batch)
    return held | dict(zip(new["external_id"], created, strict=True))


def _named(ids: pl.Series, batch: Batch) -> QuerySet[Patient]:
    among = bulk.Among("external_id", ids.drop_nulls())
    return Patient.objects.filter(among, source=batch.source, has_own_id=True)


def _merge(rows: pl.DataFrame, batch: Batch) -> pl.Series:
    """Returns the lines that joined two records."""
    merges = rows.drop_nulls("merged_into").sort("line")
    survivors = ensure_patients(merges["merged_into"], batch)
    joined = []
    for line, duplicate, survivor in merges.select("line", "patient_id", "merged_into").rows():
        with suppress(CannotMerge):
            pair = Patient(pk=duplicate), Patient(pk=survivors[survivor])
            footprints.added(merge_patients(*pair, by=batch.actor), batch)
            joined.append(line)
    return pl.Series("line", joined, pl.Int64)


def _fill_earlier_blanks(patients: pl.Series, batch: Batch) -> None:
    """History often comes as two files, and it must not matter that the visits came first."""
    facts = [name for name in DATED if name not in (*STOPS, "admitted")]
    held = bulk.read(
        PatientRevision.objects.filter(bulk.Among("patient", patients)), "id", "patient_id", *facts
    )
    held = held.sort("id")
    filled = held.with_columns(pl.col(facts).backward_fill().over("patient_id"))
    differs = filled.select(pl.struct(facts).ne_missing(held.select(pl.struct(facts)).to_series()))
    footprints.update(
        PatientRevision, filled.filter(differs.to_series()).select("id", *facts), batch
    )
