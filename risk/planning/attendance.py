"""How many of the visits now booked will be attended, and how far out that could be.

A visit has a `clinic`, `provider`, `day`, `days_ahead` and `risk`.
"""

from statistics import NormalDist
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.features.rates import smoothed_rate
from risk.learning.days import DAY_SPREAD
from scheduling.statuses import BOOKED, CAME

Level = Literal["clinic", "provider"]
LEVELS: dict[Level, list[str]] = {
    "clinic": ["clinic", "day", "days_ahead"],
    "provider": ["clinic", "day", "days_ahead", "provider"],
}
COVERAGE = 0.9
STANDARD_ERRORS = NormalDist().inv_cdf((1 + COVERAGE) / 2)
PAST_DAYS, FEWEST_DAYS = 91, 10
# In log-odds: a day's luck with as much again for an untried model, and how far a clinic is
# expected to differ from its risks.
UNTRIED_SPREAD, CLINIC_SPREAD = 2 * DAY_SPREAD, 0.1
# Until a day's attendances are in, it has only its cancellations, and would look dire.
LEAST_KNOWN = 0.8

EXPECTED, VARIANCE = pl.col("expected"), pl.col("variance")


class TrackRecord(BaseModel, frozen=True):
    """What a site's past risks and outcomes say about its forecasts."""

    days: int = 0
    # By days ahead, the share that goes on to be called off without counting as a miss.
    called_off: dict[int, float] = {}
    # By clinic, in log-odds, how much more often patients come than that leaves. Calls add to it.
    shifts: dict[int, float] = {}
    # In log-odds, how far a whole day strays, through luck that its visits share or model error.
    spreads: dict[Level, float] = dict.fromkeys(LEVELS, UNTRIED_SPREAD)

    @classmethod
    def of(cls, past: pl.DataFrame) -> Self:
        """From visits as they were scored, each with its `status` now and its label, `missed`."""
        is_known = pl.col("status") != BOOKED
        past = past.filter(is_known, is_known.mean().over(LEVELS["clinic"]) >= LEAST_KNOWN)
        past = past.with_columns(came=pl.col("status").is_in(CAME))
        record = cls(days=past["day"].n_unique(), called_off=_shares_called_off(past))
        record = record.model_copy(update={"shifts": _shifts(record._sums(past, "clinic"))})
        if not record.is_established:
            return record
        spreads = {level: _spread(record._sums(past, level), record.days) for level in LEVELS}
        return record.model_copy(update={"spreads": spreads})

    @property
    def is_established(self) -> bool:
        return self.days >= FEWEST_DAYS

    def forecast(self, visits: pl.DataFrame, level: Level) -> pl.DataFrame:
        """For each day at that level: `booked`, `expected`, and the interval `low` to `high`."""
        reach = STANDARD_ERRORS * (VARIANCE + (self.spreads[level] * VARIANCE) ** 2).sqrt()
        # With a few visits the whole numbers in reach may not include the nearest to the mean.
        low = pl.min_horizontal((EXPECTED - reach).ceil(), EXPECTED.round())
        high = pl.max_horizontal((EXPECTED + reach).floor(), EXPECTED.round())
        bounds = {"low": low, "high": high}
        return self._sums(visits, level).with_columns(
            **{name: end.clip(0, pl.col("booked")).cast(pl.Int64) for name, end in bounds.items()}
        )

    def _sums(self, visits: pl.DataFrame, level: Level) -> pl.DataFrame:
        chance = pl.col("chance")
        return (
            visits.with_columns(chance=self._chance())
            .group_by(LEVELS[level])
            .agg(
                pl.col("^came$").sum(),
                booked=pl.len(),
                expected=chance.sum(),
                variance=(chance * (1 - chance)).sum(),
            )
        )

    def _chance(self) -> pl.Expr:
        ahead = pl.col("days_ahead")
        # A number of days that has not come up before takes the share of the last that has.
        called_off = pl.coalesce(
            *(pl.when(ahead >= n).then(s) for n, s in sorted(self.called_off.items())[::-1]), 0.0
        )
        shift = pl.col("clinic").replace_strict(self.shifts, default=0.0, return_dtype=pl.Float64)
        chance = ((1 - pl.col("risk")) * (1 - called_off)).clip(0.001, 0.999)
        return chance / (chance + (1 - chance) * (-shift).exp())


def _shares_called_off(past: pl.DataFrame) -> dict[int, float]:
    past = past.with_columns(off=~pl.col("came") & pl.col("missed").is_null())
    share = smoothed_rate(pl.sum("off"), pl.len(), len(past.filter("off")) / (len(past) or 1))
    return dict(past.group_by("days_ahead").agg(share).rows())


def _shifts(days: pl.DataFrame) -> dict[int, float]:
    """A day's visits share a fate, so a busy day counts for only so much, and only once."""
    weight = 1 / (1 + VARIANCE * DAY_SPREAD**2) / pl.len().over("clinic", "day")
    surplus = (pl.col("weight") * (pl.col("came") - EXPECTED)).sum()
    precision = (pl.col("weight") * VARIANCE).sum() + CLINIC_SPREAD**-2
    shifts = days.with_columns(weight=weight).group_by("clinic").agg(shift=surplus / precision)
    return dict(shifts.rows())


def _spread(days: pl.DataFrame, day_count: int) -> float:
    """The least with which past intervals would have covered at the stated rate.

    It is a quantile and not a variance, so that one strike does not widen every interval. The
    rate is raised a little, as in conformal prediction, because the next day is a new draw. A day
    counts by its size: a small one is nearly all chance, and would call for any spread or none.
    """
    needed = (((pl.col("came") - EXPECTED) / STANDARD_ERRORS) ** 2 - VARIANCE) / VARIANCE**2
    rate = min(1, COVERAGE * (day_count + 1) / day_count)
    spreads, sizes = days.select(needed.clip(0).sqrt(), "booked").to_numpy().T
    return float(np.quantile(spreads, rate, weights=sizes, method="inverted_cdf"))
