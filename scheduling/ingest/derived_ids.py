"""Ids for rows that bring none.

Stored appointments are found again by this recipe, so it must never change.
"""

from hashlib import blake2b

import polars as pl

from scheduling.clock import Clocks
from scheduling.columns import DATE_OF

SLOT = ["patient_id", "clinic", "provider", "visit_type", "day", "start"]
# With no patient id, whatever else tells one person's booking from another's.
PERSON = [
    *("record_number", "given_name", "family_name", "birth_date", "sex", "age"),
    *("booked_on", "booked_at"),
]


def derive_ids(rows: pl.DataFrame) -> pl.DataFrame:
    unnamed = rows.filter(pl.col("appointment_id").is_null()).sort("line")
    if unnamed.is_empty():
        return rows

    clocks = Clocks(unnamed["zone"].unique())

    def text(name: str) -> pl.Expr:
        value = pl.col(name)
        if name in DATE_OF:
            # Whether midnight stands for "no time" is judged file by file, so it must not matter.
            value = pl.when(value != clocks.day_start(pl.col(DATE_OF[name]))).then(value)
        if rows.schema[name].is_temporal():
            value = value.dt.epoch("s")
        return value.cast(pl.String).str.to_lowercase()

    parts = [
        *map(text, SLOT),
        *(pl.when(pl.col("patient_id").is_null()).then(text(name)) for name in PERSON),
    ]
    identity = pl.concat_str((part.fill_null("") for part in parts), separator="\x1f")
    identities = unnamed.select(identity).to_series()
    digests = pl.Series([blake2b(key.encode(), digest_size=10).hexdigest() for key in identities])
    occurrence = pl.int_range(1, pl.len() + 1).over("digest")
    named = unnamed.with_columns(digest=digests).with_columns(
        appointment_id=pl.format("auto-{}-{}", "digest", occurrence)
    )
    return pl.concat([rows.drop_nulls("appointment_id"), named.drop("digest")])
