"""The one feature function, for training, backtests and the night."""

import json

import polars as pl

from risk.features import attendance, booking, calendar, clinic, patient
from risk.history import History
from scheduling.columns import EXTRA_PREFIX

# In this order, because a family may use the features of those before it.
FAMILIES = [clinic.FAMILY, attendance.FAMILY, booking.FAMILY, calendar.FAMILY, patient.FAMILY]
TOPICS = [topic for family in FAMILIES for topic in family.topics]


def compute_features(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `History.awaited`'s visits, from what was known before its `moment`."""
    clocks = history.clocks
    visits = visits.with_columns(
        today=clocks.wall_time(pl.col("moment")).dt.date(),
        local_start=clocks.wall_time(pl.col("start")),
        local_booked_at=clocks.wall_time(pl.col("booked_at")),
    )
    features: dict[str, pl.Series] = {}
    for family in FAMILIES:
        known = visits.hstack(family.gather(history, visits)) if family.gather else visits
        declared = {name: value for t in family.topics for name, value in t.features.items()}
        features |= known.with_columns(**features).select(**declared).to_dict()
    numbers = pl.exclude(pl.String).cast(pl.Float32)
    return pl.DataFrame(features).with_columns(numbers).hstack(_extras(visits["extras"]))


def _extras(extras: pl.Series) -> list[pl.Series]:
    """The columns that an import profile named, as text."""
    values = {text: json.loads(text) for text in extras.drop_nulls().unique()}
    return [
        extras.replace_strict(
            {text: each.get(name) for text, each in values.items()}, return_dtype=pl.String
        ).alias(EXTRA_PREFIX + name)
        for name in sorted({name for each in values.values() for name in each})
    ]
