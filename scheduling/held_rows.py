"""What staff decide about held rows, and the replay that follows."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import polars as pl
from django.db import transaction
from django.db.models import Count, Min
from django.db.models.functions import Coalesce
from django.utils import timezone

from scheduling import audit, bulk
from scheduling.ingest import Delivery, Reading, footprints, ingest, wait_for_open_chunks
from scheduling.ingest.changes import delivery_ended, note_changes_to
from scheduling.ingest.chunks import with_source_settings
from scheduling.ingest.delivery import Replay
from scheduling.ingest.pipeline import reading_of
from scheduling.jobs import Background, Busy
from scheduling.models import Batch, Job, Rejection, Source
from scheduling.models.rejections import RejectionQuerySet
from scheduling.rejections import patients_in, rows_of
from scheduling.statuses import meaning_of, meanings_by_key, status_key

State = Rejection.State


@dataclass(frozen=True)
class UnknownStatus:
    """One value, however its rows spell it."""

    spellings: list[str]
    rows: int

    def __str__(self) -> str:
        return self.spellings[0]


def unknown_statuses(source: Source) -> list[UnknownStatus]:
    """Commonest first."""
    counted = _with_unknown_status(source).values("unknown_status").annotate(rows=Count("pk"))
    by_key: dict[str, Counter] = {}
    for value, rows in counted.order_by("unknown_status").values_list("unknown_status", "rows"):
        by_key.setdefault(status_key(value), Counter())[value] = rows
    found = (
        UnknownStatus([value for value, _ in counts.most_common()], counts.total())
        for counts in by_key.values()
    )
    return sorted(found, key=lambda status: -status.rows)


def rows_with(values: Collection[str], source: Source) -> RejectionQuerySet:
    keys = {status_key(value) for value in values}
    spellings = [
        spelling
        for status in unknown_statuses(source)
        if status_key(str(status)) in keys
        for spelling in status.spellings
    ]
    return _with_unknown_status(source).filter(bulk.Among("unknown_status", spellings))


@transaction.atomic
def map_statuses(source: Source, meanings: Mapping[str, str], *, by: str) -> int:
    """Adds to the source's status map, and returns the number of rows that will be replayed."""
    source = Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    keys = {status_key(value) for value in meanings}
    others = {value: m for value, m in source.statuses.items() if status_key(value) not in keys}
    changes = {value: (source.statuses.get(value, ""), new) for value, new in meanings.items()}
    source.statuses = others | dict(meanings)
    source.save(update_fields=["statuses"])
    what = f"Status map of {source}"
    audit.record(audit.Action.CHANGED, what, by=by, subject=source, changes=changes)
    return _queue(rows_with(meanings, source), by)


def unmapped_values(source: Source) -> set[str]:
    """The waiting values to which the source, as it is saved, gives no meaning."""
    meanings = meanings_by_key(with_source_settings(Reading(), source.name).statuses)
    return {str(each) for each in unknown_statuses(source) if not meaning_of(str(each), meanings)}


@transaction.atomic
def replay_newly_mapped(source: Source, unmapped_before: set[str], *, by: str) -> int:
    return _queue(rows_with(unmapped_before - unmapped_values(source), source), by)


@transaction.atomic
def accept(rows: RejectionQuerySet, *, by: str) -> int:
    """Lets them overrule what we hold. An unknown status can only be mapped."""
    wait_for_open_chunks()
    rows = rows.waiting().filter(unknown_status="")
    _log("Held rows accepted", rows, by)
    return _queue(rows, by)


@transaction.atomic
def dismiss(rows: RejectionQuerySet, *, by: str) -> int:
    wait_for_open_chunks()
    rows = rows.waiting()
    _log("Held rows dismissed", rows, by)
    for (batch,), theirs in bulk.read(rows, "batch", "external_id").group_by("batch"):
        note_changes_to(theirs["external_id"], Batch.objects.get(pk=batch))
    delivery_ended.send(Batch)
    return rows.update(state=State.DISMISSED, settled_at=timezone.now(), settled_by=by)


@Background
def replay_held_rows(job: Job) -> dict[str, Any]:
    """Batch by batch, in the order in which they came."""
    queued = Rejection.objects.queued().annotate(origin=Coalesce("batch__replay_of", "batch"))
    job.expect(queued.count())
    while first := queued.aggregate(first=Min("origin"))["first"]:
        theirs = queued.filter(origin=first)
        try:
            job.advance(_replay(theirs, Batch.objects.get(pk=first)))
        except Exception:
            # Back to a person, rather than to every tick from now on.
            theirs.update(state=State.WAITING, settled_by="")
            raise
    return {}


def replay_what_is_left(*, by: str) -> None:
    """For rows that were queued as a replay ended, or whose replay was interrupted."""
    if Rejection.objects.queued().exists():
        replay_held_rows.run_here(by=by)


def _with_unknown_status(source: Source) -> RejectionQuerySet:
    return Rejection.objects.waiting().filter(batch__source=source).exclude(unknown_status="")


def _log(what: str, rows: RejectionQuerySet, by: str) -> None:
    if count := rows.count():
        audit.record(audit.Action.CHANGED, f"{what}: {count}", by=by, patients=patients_in(rows))


def _queue(rows: RejectionQuerySet, by: str) -> int:
    if count := rows.update(state=State.QUEUED, settled_by=by):
        with suppress(Busy):  # The replay that is running takes these too.
            replay_held_rows.start(by=by, key=uuid4())
    return count


def _replay(queued: RejectionQuerySet, origin: Batch) -> int:
    review = ["id", "written_at", "overtaken_at", "unknown_status", "settled_by"]
    if (rows := rows_of(queued, *review)).is_empty():
        return 0
    marks = rows.select(
        "line",
        "written_at",
        is_overtaken=pl.col("overtaken_at").is_not_null(),
        is_accepted=pl.col("unknown_status").is_null(),
    )
    clinics = origin.only_clinics
    receipt = ingest(
        Delivery(
            rows.drop(review),
            origin.source.name,
            origin.channel,
            actor=rows["settled_by"][0],
            reading=reading_of(origin),
            is_history=origin.is_history,
            extracted_at=origin.extracted_at,
            only_clinics=None if clinics is None else frozenset(clinics),
            replay=Replay(origin.pk, origin.progressed_at, marks),
        )
    )
    settled = rows.select("id", state=pl.lit(State.REPLAYED.value), settled_at=timezone.now())
    with transaction.atomic():
        batch = Batch.objects.get(pk=receipt.batch_id or 0)
        footprints.update(Rejection, settled, batch)
        note_changes_to(rows["appointment_id"], batch)
        delivery_ended.send(Batch)
    return len(rows)
