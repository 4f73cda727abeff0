"""The one way in."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from pydantic import TypeAdapter

from scheduling import bulk
from scheduling.ingest import footprints, quality
from scheduling.ingest.appointment_rows import apply_appointment_rows
from scheduling.ingest.changes import delivery_ended
from scheduling.ingest.chunks import CHUNK_ROWS, chunks, settle_reading, with_source_settings
from scheduling.ingest.delivery import RESULTS, SKIPPED, Delivery, Reading, Receipt
from scheduling.ingest.event_rows import apply_event_rows
from scheduling.ingest.holding import IS_REJECTED, with_review
from scheduling.ingest.patient_rows import apply_patient_rows
from scheduling.ingest.problems import PROBLEM
from scheduling.ingest.unwanted import skip_unwanted
from scheduling.ingest.values import parse_values, tidied
from scheduling.ingest.vanishing import hold_the_vanished
from scheduling.kinds import APPOINTMENTS, ENGAGEMENT, PATIENTS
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
from scheduling.read_ahead import read_ahead

APPLY = {
    APPOINTMENTS: apply_appointment_rows,
    PATIENTS: apply_patient_rows,
    ENGAGEMENT: apply_event_rows,
}
LARGE_TABLES = (Appointment, EngagementEvent, Outcome, Patient, PatientRevision, SearchKey)
RECEIPT = ["line", "appointment_id", "patient_id", "is_held", "result", "problem"]
READING = TypeAdapter(Reading)


def ingest(
    delivery: Delivery, *, dry_run: bool = False, on_progress: Callable[[int], None] | None = None
) -> Receipt:
    """Applies every usable row and accounts for the rest.

    Raises `Refused` before any change. After that each chunk commits by itself, so an
    interrupted delivery is finished by sending it again.
    """
    # A replay's few rows could suggest another reading than their whole file did.
    reading = (
        with_source_settings(delivery.reading, delivery.source)
        if delivery.replay
        else settle_reading(delivery)
    )
    # The batch keeps only its own statuses, because the source's map will have grown by a replay.
    delivery = replace(delivery, reading=replace(reading, statuses=delivery.reading.statuses))

    batch = None if dry_run else _open_batch(delivery)
    results, summaries = [], []
    parse = partial(parse_values, kind=delivery.kind, reading=reading, today=timezone.localdate())
    parsed = ((text, parse(text)) for text in chunks(delivery.rows, delivery.kind))
    is_large = len(delivery.rows) > CHUNK_ROWS
    for text, rows in read_ahead(parsed) if is_large else parsed:
        with transaction.atomic():
            applied = _apply(text, rows, batch or _open_batch(delivery), delivery)
            transaction.set_rollback(dry_run)
        results.append(applied.select(*RECEIPT, "known_as"))
        summaries.append(quality.summarise(applied))
        if len(results) == 1 and is_large and batch and batch.is_history:
            bulk.refresh_statistics(*LARGE_TABLES)
        if on_progress:
            on_progress(len(rows))

    every = pl.concat(results).sort("line")
    receipt = Receipt(
        every.select(RECEIPT), batch.pk if batch else None, quality.combine(summaries)
    )
    if batch:
        if reading.complete_days and delivery.kind == APPOINTMENTS and not delivery.replay:
            zone = reading.timezone or batch.source.timezone
            hold_the_vanished(every["known_as"], batch, reading.complete_days, zone)
        _close_batch(batch, receipt)
        delivery_ended.send(Batch)
    return receipt


@transaction.atomic
def wait_for_open_chunks() -> None:
    """Afterwards, every fact that counts as known before this call can be read."""
    list(Source.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def reading_of(batch: Batch) -> Reading:
    """How it was read, apart from its source's status map."""
    return READING.validate_python(batch.reading)


@transaction.atomic
def _open_batch(delivery: Delivery) -> Batch:
    zone = delivery.reading.timezone
    source, _ = Source.objects.get_or_create(name=delivery.source)
    now, replay, clinics = timezone.now(), delivery.replay, delivery.only_clinics
    batch = Batch.objects.create(
        source=source,
        kind=delivery.kind.name,
        channel=delivery.channel,
        actor=delivery.actor,
        file_name=delivery.file_name,
        is_history=delivery.is_history or (not replay and _is_first_load(source, delivery)),
        extracted_at=delivery.extracted_at,
        started_at=now,
        progressed_at=now,
        rows=len(delivery.rows),
        reading=READING.dump_python(delivery.reading, mode="json"),
        only_clinics=None if clinics is None else sorted(clinics),
        replay_of_id=replay.batch_id if replay else None,
    )
    if zone and zone != source.timezone and not source.first_loaded_at:
        source.timezone = zone
        footprints.update(Source, pl.DataFrame({"id": source.pk, "timezone": zone}), batch)
    return batch


def _is_first_load(source: Source, delivery: Delivery) -> bool:
    if delivery.kind == APPOINTMENTS:
        return not source.first_loaded_at
    # Beside a live feed of visits, a first message about a patient is news. A first file is not.
    earlier = source.batches.feeds().filter(kind=delivery.kind.name)
    is_file = delivery.channel == Batch.Channel.FILE
    return not source.first_loaded_at or (is_file and not earlier.exists())


def _apply(
    text: pl.DataFrame, rows: pl.DataFrame, batch: Batch, delivery: Delivery
) -> pl.DataFrame:
    # One writer per source, so that what a chunk reads still holds when it writes.
    Source.objects.select_for_update(no_key=True).get(pk=batch.source_id)
    applied = skip_unwanted(APPLY[delivery.kind](rows, batch, delivery))
    given = text.select("line", *(tidied(text, name) for name in ("appointment_id", "patient_id")))
    if delivery.kind == APPOINTMENTS:
        results = given.join(applied.rename({"appointment_id": "known_as"}), "line")
        # A row that brought no id has none, unless it was accepted or held.
        is_accepted = ~IS_REJECTED & (pl.col("result") != SKIPPED)
        derived = pl.when(is_accepted | pl.col("is_held")).then("known_as")
        results = results.with_columns(appointment_id=pl.coalesce(derived, "appointment_id"))
    else:
        results = given.join(applied, "line").with_columns(is_held=False, known_as="appointment_id")

    if len(rejected := results.filter(result="rejected")):
        _keep_rejections(text, rejected, batch)
    counts = Receipt(results).counts
    Batch.objects.filter(pk=batch.pk).update(
        progressed_at=timezone.now(), **{result: F(result) + counts[result] for result in RESULTS}
    )
    return results


def _keep_rejections(text: pl.DataFrame, rejected: pl.DataFrame, batch: Batch) -> None:
    given = [column.name for column in text.drop("line", "problem") if column.count()]
    given = given or text.columns[-1:]
    # PostgreSQL's JSON can't hold a NUL.
    row = pl.struct(pl.col(given).str.replace_all("\0", "", literal=True)).struct.json_encode()
    originals = text.join(rejected, "line", "semi").select("line", row=row)
    rejections = rejected.join(originals, "line").with_columns(cause=PROBLEM, batch_id=batch.pk)
    plain = rejections.filter(~pl.col("is_held"))
    bulk.insert(Rejection, plain.select("batch_id", "line", "cause", "row", "is_held").sort("line"))
    if len(held := rejections.filter("is_held")):
        bulk.insert(Rejection, with_review(held, batch).sort("line"))


def _close_batch(batch: Batch, receipt: Receipt) -> None:
    now, counts = timezone.now(), receipt.counts
    with transaction.atomic():
        Batch.objects.filter(pk=batch.pk).update(
            finished_at=now, quality=receipt.quality, rows=counts["rows"]
        )
        footprints.sweep()
        if batch.kind == APPOINTMENTS.name and counts["rows"] > counts["rejected"]:
            unloaded = Source.objects.filter(pk=batch.source_id, first_loaded_at=None)
            unloaded.update(first_loaded_at=now)
    if counts["created"] >= CHUNK_ROWS:
        bulk.refresh_statistics(*LARGE_TABLES)
