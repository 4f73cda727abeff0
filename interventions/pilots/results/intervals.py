"""Rates, and their differences and ratios, with intervals that hold up in small arms.

Each rate has Wilson's interval. Those are combined by the method of variance estimates recovery,
which for a plain difference is Newcombe's interval.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import polars as pl

LEVEL = 0.95
IS_CALL_ARM = pl.col("arm") == "call"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, *sorted([self.low * factor, self.high * factor]))

    def plus(self, amount: float) -> "Estimate":
        return Estimate(self.value + amount, self.low + amount, self.high + amount)

    def covers(self, value: float) -> bool:
        return self.low <= value <= self.high


@dataclass(frozen=True)
class Rate:
    events: int
    visits: int
    # How many independent visits they are worth, since a patient's visits tend to go the same way.
    worth: float

    @classmethod
    def of(cls, visits: pl.DataFrame, happened: pl.Expr) -> Self:
        """Clustered by `person`. Null counts as not having happened."""
        each = visits.group_by("person").agg(events=happened.sum(), visits=pl.len())
        events, count, people = int(each["events"].sum()), len(visits), len(each)
        if people < 2 or events in (0, count):
            return cls(events, count, people)
        share = events / count
        spread = float(((each["events"] - share * each["visits"]) ** 2).sum()) / count**2
        design_effect = (spread * people / (people - 1)) / (share * (1 - share) / (count - 1))
        return cls(events, count, count / max(design_effect, 1))

    @property
    def share(self) -> float | None:
        return self.events / self.visits if self.visits else None

    def estimate(self, level: float = LEVEL) -> Estimate:
        from statsmodels.stats.proportion import proportion_confint

        share = self.events / self.visits
        low, high = proportion_confint(share * self.worth, self.worth, 1 - level, "wilson")
        # Rounding can leave a limit a hair past a rate of 0 or 1.
        return Estimate(share, min(float(low), share), max(float(high), share))


@dataclass(frozen=True)
class Comparison:
    call: Rate
    control: Rate

    @classmethod
    def of(cls, visits: pl.DataFrame, happened: pl.Expr) -> Self:
        """By the `arm` that each was given, whatever was done afterwards."""
        arms = visits.filter(IS_CALL_ARM), visits.filter(~IS_CALL_ARM)
        return cls(*(Rate.of(arm, happened) for arm in arms))

    @property
    def has_both_arms(self) -> bool:
        return bool(self.call.visits and self.control.visits)

    @cached_property
    def difference(self) -> Estimate | None:
        """The call arm's rate less the controls'."""
        return self.difference_at(LEVEL)

    def difference_at(self, level: float) -> Estimate | None:
        return weighted_sum([(1, self.call), (-1, self.control)], level)

    @cached_property
    def ratio(self) -> Estimate | None:
        """Infinite where no control had the event, and None where nobody did."""
        if not (self.has_both_arms and self.call.events + self.control.events):
            return None
        call, control = self.call.estimate(), self.control.estimate()
        return Estimate(
            _over(call.value, control.value),
            _lowest_ratio(call, control),
            _over(1, _lowest_ratio(control, call)),
        )


def weighted_sum(terms: Iterable[tuple[float, Rate]], level: float = LEVEL) -> Estimate | None:
    """Of rates among different patients. None if one that is needed has no visits."""
    needed = [(weight, rate) for weight, rate in terms if weight]
    if not all(rate.visits for _, rate in needed):
        return None
    parts = [rate.estimate(level).times(weight) for weight, rate in needed]
    value = sum(part.value for part in parts)
    return Estimate(
        value,
        value - math.hypot(*(part.value - part.low for part in parts)),
        value + math.hypot(*(part.high - part.value for part in parts)),
    )


def _lowest_ratio(top: Estimate, bottom: Estimate) -> float:
    """The r at which the interval of top - r * bottom starts at zero.

    So the ratio's interval covers 1 exactly when the difference's covers 0.
    """
    if not top.value:
        return 0
    both = top.value * bottom.value
    above, below = (
        top.low * (2 * top.value - top.low),
        bottom.high * (2 * bottom.value - bottom.high),
    )
    return above / (both + math.sqrt(max(0, both**2 - above * below)))


def _over(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.inf
