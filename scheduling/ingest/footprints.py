"""Writes to the diary on behalf of a batch, keeping what it would take to undo that."""

import io
import zlib
from collections.abc import Iterable
from datetime import timedelta

import numpy as np
import polars as pl
from django.db.models import Model
from django.utils import timezone

from scheduling import bulk
from scheduling.models import Batch, Footprint

Action = Footprint.Action
UNDO_WITHIN = timedelta(days=30)


def insert(model: type[Model], rows: pl.DataFrame, batch: Batch) -> pl.Series:
    ids = bulk.insert(model, rows)
    leave(Action.ADDED, model, ids, batch)
    return ids


def update(
    model: type[Model], rows: pl.DataFrame, batch: Batch, action: str = Action.CHANGED
) -> None:
    if rows.is_empty():
        return
    columns = [f.attname for f in model._meta.concrete_fields if f.attname in rows.columns]
    before = bulk.read(model._default_manager.filter(bulk.Among("pk", rows["id"])), *columns)
    leave(action, model, before["id"], batch, before)
    bulk.update(model, rows)


def added(row: Model, batch: Batch) -> int:
    leave(Action.ADDED, type(row), [row.pk], batch)
    return int(row.pk)


def restated(model: type[Model], ids: Iterable[int], batch: Batch) -> None:
    leave(Action.RESTATED, model, ids, batch)


def leave(
    action: str,
    model: type[Model],
    ids: Iterable[int],
    batch: Batch,
    before: pl.DataFrame | None = None,
) -> None:
    if len(distinct := pl.Series(ids, dtype=pl.Int64).drop_nulls().unique()):
        Footprint.objects.create(
            batch=batch, table=table_of(model), action=action, **packed(distinct, before)
        )


def table_of(model: type[Model]) -> str:
    return str(model._meta.model_name)


def packed(ids: pl.Series, before: pl.DataFrame | None) -> dict[str, bytes | None]:
    # Ids come in runs, so the steps between them compress to almost nothing.
    steps = np.diff(ids.sort().to_numpy(), prepend=0).astype("<i8")
    parquet = io.BytesIO()
    if before is not None:
        before.write_parquet(parquet, statistics=False)
    return {"ids": zlib.compress(steps.tobytes(), 1), "before": parquet.getvalue() or None}


def unpack_ids(*packs: bytes | memoryview) -> pl.Series:
    runs = [np.frombuffer(zlib.decompress(pack), "<i8").cumsum() for pack in packs]
    return pl.Series("id", np.concatenate(runs) if runs else [], pl.Int64)


def unpack_before(footprint: Footprint) -> pl.DataFrame | None:
    return pl.read_parquet(bytes(footprint.before)) if footprint.before else None


def sweep() -> None:
    """They hold patients' former details, so they go once nothing can be undone with them."""
    # The extra day is for an undo that began at the last moment.
    Footprint.objects.filter(made_at__lt=timezone.now() - UNDO_WITHIN - timedelta(days=1)).delete()
