"""A randomised control stands for itself and for the visits like it that were called.

That puts back the high-risk visits that calling takes away, but it adds no information: ten
controls that each stand for ten visits are still ten visits.
"""

import polars as pl

from risk.regression import Vector

# A labelled visit counts once, unless its frame has a `weight`.
WEIGHT = pl.coalesce(pl.col("^weight$"), pl.col("missed").is_not_null().cast(pl.Float64))


def no_controls() -> pl.DataFrame:
    """Controls are given as each `appointment` and its `weight`."""
    return pl.DataFrame(schema={"appointment": pl.Int64, "weight": pl.Float64})


def weights_of(rows: pl.DataFrame) -> Vector:
    return rows.select(WEIGHT).to_series().to_numpy()


def weighted_mean(value: pl.Expr) -> pl.Expr:
    return (value * WEIGHT).sum() / WEIGHT.sum()


def effective_count(which: pl.Expr | bool = True) -> pl.Expr:
    """How many visits of equal weight would tell as much as these (Kish)."""
    weight = WEIGHT * which
    return (weight.sum() ** 2 / (weight**2).sum()).fill_nan(0).round().cast(pl.Int64)


def rarer_outcome() -> pl.Expr:
    missed = pl.col("missed").cast(pl.Boolean)
    return pl.min_horizontal(effective_count(missed), effective_count(~missed))
