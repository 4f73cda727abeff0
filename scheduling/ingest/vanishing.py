"""Bookings that a complete file should have had. Nothing is cancelled by absence."""

from datetime import timedelta

import polars as pl
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from scheduling import bulk
from scheduling.clock import INSTANT, local_date
from scheduling.ingest import footprints
from scheduling.ingest.changes import note_changes, note_changes_to
from scheduling.ingest.timing import Timing
from scheduling.models import Appointment, Batch, Disappearance, Source
from scheduling.statuses import BOOKED

ID = "appointment_id"
# At least this many, and over this share of the window's bookings, is a fault in the export.
EN_MASSE = 5, 0.2
EN_MASSE_AT_ONE_CLINIC = 10, 0.5


@transaction.atomic
def hold_the_vanished(present: pl.Series, batch: Batch, window: tuple[int, int], zone: str) -> None:
    """Takes every id in the file, those of its rejected rows too."""
    Source.objects.select_for_update(no_key=True).get(pk=batch.source_id)
    expected = _expected(batch, window, zone).with_columns(
        is_gone=~pl.col(ID).is_in(present.implode())
    )
    is_gone = pl.col("is_gone")
    footprints.restated(Disappearance, expected.filter(is_gone)["disappearance"], batch)

    expected = expected.filter(pl.col("disappearance").is_null())
    en_masse = _over(*EN_MASSE) | _over(*EN_MASSE_AT_ONE_CLINIC).over("clinic")
    gone = expected.with_columns(en_masse=en_masse).filter(is_gone)
    believed = gone.filter(~pl.col("en_masse"))
    held = believed.select(
        appointment_id="id", batch_id=pl.lit(batch.pk), known_from=pl.lit(timezone.now(), INSTANT)
    )
    footprints.insert(Disappearance, held, batch)
    note_changes(believed, batch)
    Batch.objects.filter(pk=batch.pk).update(
        vanished=len(gone), vanished_en_masse=len(gone) - len(believed)
    )


def bring_back(rows: pl.DataFrame, batch: Batch, timing: Timing) -> None:
    """A vanished booking returns when any delivery made since then speaks of it."""
    gone = Disappearance.objects.filter(known_until=None, batch__source=batch.source)
    if not gone.exists():
        return
    named = gone.filter(bulk.Among("appointment__external_id", rows[ID].drop_nulls()))
    found = bulk.read(
        named.annotate(since=Coalesce("batch__extracted_at", "batch__started_at")),
        "id",
        "since",
        appointment_id="appointment__external_id",
    )
    # What counts is when the file was made, however long ago the booking last changed.
    made_at = timing.written(pl.lit(batch.extracted_at, INSTANT))
    back = found.filter(made_at >= pl.col("since"))
    footprints.update(Disappearance, back.select("id", known_until=timing.now), batch)
    note_changes_to(back[ID], batch)


def _expected(batch: Batch, window: tuple[int, int], zone: str) -> pl.DataFrame:
    """The window's bookings, but for those that are newer than the file."""
    made_at = batch.extracted_at or batch.started_at
    made_on = local_date(made_at, zone)
    days = [made_on + timedelta(days=offset) for offset in window]
    theirs = Disappearance.objects.filter(appointment=OuterRef("pk"))
    bookings = Appointment.objects.filter(
        *(Q(**{name: None}) | Q(**{f"{name}__lte": made_at}) for name in ("as_of", "booked_at")),
        ~Exists(theirs.exclude(vouched_by="")),
        source=batch.source,
        status=BOOKED,
        day__range=days,
    ).annotate(disappearance=theirs.filter(known_until=None).values("pk")[:1])
    return bulk.read(bookings, "id", "clinic", "day", "disappearance", appointment_id="external_id")


def _over(fewest: int, share: float) -> pl.Expr:
    return (pl.col("is_gone").sum() >= fewest) & (pl.col("is_gone").mean() > share)
