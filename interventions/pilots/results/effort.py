"""What the calls took, against what they prevented."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from interventions.pilots.results.intervals import Estimate
from interventions.reports.counting import LONGEST_CALL_SECONDS


@dataclass(frozen=True)
class PerMiss:
    """An amount for each miss prevented. It has no upper limit unless some surely were."""

    value: float | None
    least: float | None
    most: float | None


@dataclass(frozen=True)
class Effort:
    patients: int
    # Attempts by staff, and how many calls in either direction there were and were timed.
    made: int
    calls: int
    timed: int
    timed_minutes: float
    prevented: Estimate

    @classmethod
    def of(cls, calls: pl.DataFrame, patients: int, difference: Estimate) -> Self:
        """Takes the call arm's calls, each once, and the difference in miss rates."""
        seconds = (calls["made_at"] - calls["started_at"]).dt.total_seconds()
        timed = seconds.filter(seconds.is_between(0, LONGEST_CALL_SECONDS))
        made, minutes = len(calls.filter(is_inbound=False)), float(timed.sum()) / 60
        return cls(patients, made, len(calls), len(timed), minutes, difference.times(-patients))

    @property
    def minutes(self) -> float | None:
        """An untimed call is taken to have been as long as the others."""
        return self.timed_minutes * self.calls / self.timed if self.timed else None

    def cost(self, hourly_cost: float | None) -> float | None:
        if self.minutes is None or hourly_cost is None:
            return None
        return self.minutes / 60 * hourly_cost

    def per_miss(self, amount: float | None) -> PerMiss | None:
        if not amount:
            return None
        counts = self.prevented.value, self.prevented.high, self.prevented.low
        return PerMiss(*(amount / count if count > 0 else None for count in counts))
