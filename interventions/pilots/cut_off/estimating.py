"""Fits a line to each side of the cut-off, and reads the effect from the step between them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from django.utils.translation import gettext_lazy as _

from interventions.pilots.results.intervals import LEVEL, Estimate

# In log-odds. Around a cut-off of 20% this takes in risks from 13% to 29%.
BANDWIDTH = 0.5
OTHER_BANDWIDTHS = (BANDWIDTH / 2, BANDWIDTH * 2)
FEWEST_PATIENTS_A_SIDE, FEWEST_MISSES_A_SIDE = 200, 20
# Dividing by a step in listing that may be smaller than this would give noise.
SMALLEST_STEP = 0.15
# Stricter than the usual level, because there are several checks.
CHECK_LEVEL = 0.99
BINS_A_SIDE, FEWEST_IN_A_BIN = 5, 30
DISTANCE, MISSED, LISTED = pl.col("distance"), pl.col("missed"), pl.col("listed")
IS_ABOVE = DISTANCE > 0
# A call can't change these, so a step in one means that the sides differ in some other way.
CHECKS = [
    (_("Patient's usual miss rate, in points"), 100 * pl.col("baseline")),
    (_("Visits behind that rate"), pl.col("baseline_visits")),
    (_("Days from booking to visit"), (pl.col("day") - pl.col("booked_on")).dt.total_days()),
]


@dataclass(frozen=True)
class Side:
    patients: int
    misses: int

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        return cls(rows["person"].n_unique(), rows.filter(MISSED)["appointment"].n_unique())

    @property
    def is_enough(self) -> bool:
        return self.patients >= FEWEST_PATIENTS_A_SIDE and self.misses >= FEWEST_MISSES_A_SIDE


@dataclass(frozen=True)
class Fit:
    bandwidth: float
    below: Side
    above: Side
    # The steps in listing and in misses. None where there is too little to go on.
    listing: Estimate | None = None
    missing: Estimate | None = None
    # The change in the chance of a miss from being listed. None too where listing hardly steps.
    effect: Estimate | None = None


def fit(chances: pl.DataFrame, bandwidth: float = BANDWIDTH) -> Fit:
    near = _within(chances, bandwidth)
    below, above = (Side.of(near.filter(side)) for side in (~IS_ABOVE, IS_ABOVE))
    if not (below.is_enough and above.is_enough and _can_fit(near)):
        return Fit(bandwidth, below, above)
    listing, missing = (_step(near, it, bandwidth) for it in (LISTED, MISSED))
    if listing.low < SMALLEST_STEP:
        return Fit(bandwidth, below, above, listing, missing)
    # Two-stage least squares: the error is that of the step left once the effect is taken out.
    ratio = missing.value / listing.value
    left = _step(near, MISSED.cast(pl.Float64) - ratio * LISTED.cast(pl.Float64), bandwidth)
    return Fit(bandwidth, below, above, listing, missing, left.times(1 / listing.value).plus(ratio))


def checks(chances: pl.DataFrame) -> list[tuple[Any, Estimate]]:
    near = _within(chances, BANDWIDTH)
    known = [(label, near.with_columns(trait=it).drop_nulls("trait")) for label, it in CHECKS]
    return [
        (label, _step(rows, pl.col("trait"), BANDWIDTH, CHECK_LEVEL))
        for label, rows in known
        if _can_fit(rows) and rows["trait"].n_unique() > 1
    ]


def bins(chances: pl.DataFrame) -> pl.DataFrame:
    """The shares `missed` and `listed` in slices of the bandwidth, by their `middle`."""
    width = BANDWIDTH / BINS_A_SIDE
    return (
        _within(chances, BANDWIDTH)
        .group_by(middle=((DISTANCE / width).floor() + 0.5) * width)
        .agg(MISSED.mean(), LISTED.mean(), patients=pl.col("person").n_unique())
        .filter(pl.col("patients") >= FEWEST_IN_A_BIN)
        .sort("middle")
    )


def _within(chances: pl.DataFrame, bandwidth: float) -> pl.DataFrame:
    return chances.filter(DISTANCE.abs() < bandwidth)


def _can_fit(near: pl.DataFrame) -> bool:
    """A line needs several different scores, which a list with no model may lack."""
    return all(near.filter(side)["distance"].n_unique() >= 10 for side in (IS_ABOVE, ~IS_ABOVE))


def _step(near: pl.DataFrame, value: pl.Expr, bandwidth: float, level: float = LEVEL) -> Estimate:
    """Local linear, with a triangular kernel and errors clustered by `person`."""
    from statsmodels.regression.linear_model import WLS

    distance = near["distance"].to_numpy()
    above = distance > 0
    lines = np.column_stack([above, np.ones(len(near)), distance, above * distance])
    values = near.select(value.cast(pl.Float64)).to_series().to_numpy()
    people = np.unique(near["person"].to_numpy(), return_inverse=True)[1]
    model = WLS(values, lines, weights=1 - np.abs(distance) / bandwidth)
    found = model.fit(cov_type="cluster", cov_kwds={"groups": people})
    # A step that is certain, as in listing on a visit's only night, has no interval to speak of.
    step = float(found.params[0])
    low, high = np.nan_to_num(found.conf_int(1 - level)[0], nan=step)
    return Estimate(step, float(low), float(high))
