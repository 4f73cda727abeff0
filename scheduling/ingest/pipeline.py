"""The one way in."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from scheduling import bulk
from scheduling.clock import Clocks
from scheduling.ingest.appointments import apply_rows
from scheduling.ingest.chunks import CHUNK_ROWS, chunks, settle_reading
from scheduling.ingest.delivery import RESULTS, Delivery, Reading, Receipt
from scheduling.ingest.directory import register
from scheduling.ingest.patients import heed_stops, link_patients, update_patients
from scheduling.ingest.problems import PROBLEM
from scheduling.ingest.screening import screen
from scheduling.ingest.timing import Timing
from scheduling.ingest.values import parse_values
from scheduling.models import (
    Appointment,
    Batch,
    EngagementEvent,
    Outcome,
    Patient,
    PatientRevision,
    Rejection,
    SearchKey,
    Source,
)
from scheduling.places import default_zone

LARGE_TABLES = (Appointment, EngagementEvent, Outcome, Patient, PatientRevision, SearchKey)


def ingest(
    delivery: Delivery, *, dry_run: bool = False, on_progress: Callable[[int], None] | None = None
) -> Receipt:
    """Applies every usable row and accounts for the rest.

    Raises `Refused` before any change. After that each chunk commits by itself, so an
    interrupted delivery is finished by sending it again.
    """
    reading = settle_reading(delivery.rows, delivery.reading)
    mapped = Source.objects.filter(name=delivery.source).values_list("statuses", flat=True).first()
    reading = replace(reading, statuses={**(mapped or {}), **reading.statuses})

    batch = None if dry_run else _open_batch(delivery)
    results = []
    for text in chunks(delivery.rows):
        rows = parse_values(text, reading, timezone.localdate())
        with transaction.atomic():
            results.append(_apply(text, rows, batch or _open_batch(delivery), reading))
            transaction.set_rollback(dry_run)
        if len(results) == 1 and len(delivery.rows) > CHUNK_ROWS and batch and batch.is_history:
            bulk.refresh_statistics(*LARGE_TABLES)
        if on_progress:
            on_progress(len(rows))

    receipt = Receipt(pl.concat(results).sort("line"))
    if batch:
        _close_batch(batch, receipt)
    return receipt


@transaction.atomic
def wait_for_open_chunks() -> None:
    """Afterwards, every fact that counts as known before this call can be read."""
    list(Source.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))


@transaction.atomic
def _open_batch(delivery: Delivery) -> Batch:
    zone = delivery.reading.timezone
    source, _ = Source.objects.get_or_create(
        name=delivery.source, defaults={"timezone": zone or default_zone()}
    )
    if zone and not source.first_loaded_at:
        source.timezone = zone
        source.save(update_fields=["timezone"])
    now = timezone.now()
    return Batch.objects.create(
        source=source,
        channel=delivery.channel,
        actor=delivery.actor,
        file_name=delivery.file_name,
        is_history=delivery.is_history or not source.first_loaded_at,
        extracted_at=delivery.extracted_at,
        started_at=now,
        progressed_at=now,
        rows=len(delivery.rows),
    )


def _apply(text: pl.DataFrame, rows: pl.DataFrame, batch: Batch, reading: Reading) -> pl.DataFrame:
    # One writer per source, so that what a chunk reads still holds when it writes.
    Source.objects.select_for_update(no_key=True).get(pk=batch.source_id)
    rows = screen(rows, batch, reading)
    timing = Timing(
        timezone.now(), batch.is_history, batch.extracted_at, Clocks(rows["zone"].unique())
    )
    results = rows.select("line", "appointment_id", "problem", result=pl.lit("rejected"))
    results = results.with_columns(is_held=PROBLEM.is_null())

    if len(usable := rows.filter(PROBLEM.is_null())):
        usable, patients = link_patients(register(usable, batch.source, reading), batch, timing)
        applied = apply_rows(usable, batch, timing)
        accepted = usable.join(applied.filter(result="rejected"), "line", "anti")
        changed_patient = update_patients(accepted, patients, batch, timing)
        result = pl.col("result")
        results = results.update(applied, on="line").with_columns(
            pl.when(pl.col("line").is_in(changed_patient.implode()))
            .then(result.replace("unchanged", "updated"))
            .otherwise(result)
        )

    if len(rejected := results.filter(result="rejected")):
        _keep_rejections(text, rejected, batch)
        # Not from a row whose cells are out of line, where any value may be in the wrong column.
        in_line = rejected.join(text.filter(PROBLEM.is_null()), "line", "semi")
        heed_stops(rows.join(in_line, "line", "semi"), batch, timing)
    counts = Receipt(results).counts
    Batch.objects.filter(pk=batch.pk).update(
        progressed_at=timezone.now(), **{result: F(result) + counts[result] for result in RESULTS}
    )
    # A rejected row that brought no id has none.
    given = text.select("line", given="appointment_id")
    shown = pl.when(result="rejected").then("given").otherwise("appointment_id")
    return results.join(given, "line").select("line", "result", "problem", appointment_id=shown)


def _keep_rejections(text: pl.DataFrame, rejected: pl.DataFrame, batch: Batch) -> None:
    given = [column.name for column in text.drop("line", "problem") if column.count()] or ["start"]
    # PostgreSQL's JSON can't hold a NUL.
    row = pl.struct(pl.col(given).str.replace_all("\0", "", literal=True)).struct.json_encode()
    originals = text.join(rejected, "line", "semi").select("line", row=row)
    rejections = rejected.join(originals, "line").with_columns(cause=PROBLEM, batch_id=batch.pk)
    bulk.insert(Rejection, rejections.sort("line"))


def _close_batch(batch: Batch, receipt: Receipt) -> None:
    now = timezone.now()
    with transaction.atomic():
        Batch.objects.filter(pk=batch.pk).update(finished_at=now)
        if not receipt.all_rejected:
            unloaded = Source.objects.filter(pk=batch.source_id, first_loaded_at=None)
            unloaded.update(first_loaded_at=now)
    if receipt.counts["created"] >= CHUNK_ROWS:
        bulk.refresh_statistics(*LARGE_TABLES)
