"""Splits a delivery into chunks that can be committed one at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import polars as pl

from scheduling.ingest.delivery import ClockChange, DateOrder, Delivery, Reading
from scheduling.ingest.times import detect_date_order
from scheduling.ingest.values import tidied, tidy
from scheduling.kinds import Kind
from scheduling.models import Source
from scheduling.status_maps import built_in_statuses

CHUNK_ROWS = 20_000
MIDNIGHT_OR_NO_TIME = r"^[^:]*$|[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?[Aa][Mm])$"


def with_source_settings(reading: Reading, source_name: str) -> Reading:
    """What a reading leaves open, its source may say. Built-in status maps give way to both."""
    source = Source.objects.filter(name=source_name).first() or Source()
    built_in = built_in_statuses(reading.status_map or source.status_map)
    return replace(
        reading,
        date_order=reading.date_order or cast(DateOrder, source.date_order) or None,
        clock_change=reading.clock_change or cast(ClockChange, source.clock_change) or None,
        statuses={**built_in, **source.statuses, **reading.statuses},
    )


def settle_reading(delivery: Delivery) -> Reading:
    """Decides what only the whole delivery can show, or refuses it."""
    rows, reading = delivery.rows, with_source_settings(delivery.reading, delivery.source)
    dated = [name for name in [*delivery.kind.times, "birth_date"] if name in rows.columns]
    if reading.date_order or not dated:
        order = reading.date_order
    else:
        order = detect_date_order(rows, dated)
    # Spreadsheets and databases write a bare date as midnight.
    all_midnight = {
        name
        for name in ("start", "booked_at", "changed_at")
        if name in dated and _is_all_midnight(rows[name].unique().cast(pl.String))
    }
    return replace(reading, date_order=order, dates_only=reading.dates_only | all_midnight)


def _is_all_midnight(times: pl.Series) -> bool:
    has_times = times.str.contains(":", literal=True).any()
    return has_times and times.str.contains(MIDNIGHT_OR_NO_TIME).all()


def chunks(rows: pl.DataFrame, kind: Kind) -> Iterator[pl.DataFrame]:
    """An appointment's rows stay together, in the chunk of the first patient that they name."""
    count = math.ceil(len(rows) / CHUNK_ROWS)
    if count <= 1:
        yield tidy(rows, kind)
        return
    appointment, patient, start = (
        tidied(rows, name) for name in ("appointment_id", "patient_id", "start")
    )
    hashes = rows.select(
        pl.when(value.is_not_null()).then(value.hash()).alias(name)
        for name, value in (("appointment", appointment), ("patient", patient), ("start", start))
    )
    owner = pl.when(pl.col("appointment").is_not_null()).then(
        pl.col("patient").first(ignore_nulls=True).over("appointment")
    )
    group = pl.coalesce(owner, "patient", "appointment", "start", 0)
    numbered = hashes.select(chunk=group % count, position=pl.int_range(pl.len()))
    for chunk in numbered.sort("chunk", maintain_order=True).partition_by("chunk"):
        yield tidy(rows[chunk["position"]], kind)
