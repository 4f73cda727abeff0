"""Notes which upcoming visits a delivery changed, for whoever acts on them during the day."""

from datetime import timedelta

import polars as pl
from django.dispatch import Signal
from django.utils import timezone

from scheduling import bulk
from scheduling.models import Appointment, Batch, DiaryChange

# Only a hint that there may be notes to read. The notes are what counts.
delivery_ended = Signal()


def note_changes(visits: pl.DataFrame, batch: Batch) -> None:
    """Takes each visit's `id` and `day`. Call it in the transaction that changes them."""
    if batch.is_history and not (batch.replay_of_id or batch.undone_at):
        return
    # Somewhere it is still yesterday.
    upcoming = visits.filter(pl.col("day") >= timezone.now().date() - timedelta(days=1))
    bulk.insert(DiaryChange, upcoming.select(appointment_id="id", batch_id=pl.lit(batch.pk)))


def note_changes_to(external_ids: pl.Series, batch: Batch) -> None:
    """For visits whose records are as they were, but that may or may not be called about now."""
    named = bulk.Among("external_id", external_ids.drop_nulls().unique())
    if named.values:
        visits = Appointment.objects.filter(named, source=batch.source_id, is_current=True)
        note_changes(bulk.read(visits, "id", "day"), batch)
