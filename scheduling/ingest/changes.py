"""Notes which recent and upcoming visits a delivery changed, for the day's routing."""

from datetime import date

import polars as pl
from django.dispatch import Signal
from django.utils import timezone

from scheduling import bulk
from scheduling.ingest.timing import BACKLOG
from scheduling.models import Appointment, Batch, DiaryChange

# Only a hint that there may be notes to read. The notes are what counts.
delivery_ended = Signal()


def first_day_noted() -> date:
    """What became of a recent visit changes the risk of its patient's next."""
    return timezone.now().date() - BACKLOG


def note_changes(visits: pl.DataFrame, batch: Batch) -> None:
    """Takes each visit's `id` and `day`. Call it in the transaction that changes them."""
    if batch.is_history and not (batch.replay_of_id or batch.undone_at):
        return
    noted = visits.filter(pl.col("day") >= first_day_noted())
    bulk.insert(DiaryChange, noted.select(appointment_id="id", batch_id=pl.lit(batch.pk)))


def note_changes_to(external_ids: pl.Series, batch: Batch) -> None:
    """For visits whose records are as they were, but that may or may not be called about now."""
    if external_ids.count():
        named = bulk.Among("external_id", external_ids.drop_nulls().unique())
        visits = Appointment.objects.filter(named, source=batch.source_id, is_current=True)
        note_changes(bulk.read(visits, "id", "day"), batch)
