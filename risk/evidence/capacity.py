"""Who would have been called, given how many calls there is time for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import polars as pl

from risk.evidence.metrics import total_below
from risk.weights import WEIGHT


class Capacity(Protocol):
    def lists(self) -> pl.Expr:
        """Which list each visit competes on."""

    def calls(self, visits: pl.Expr) -> pl.Expr:
        """How many of a day's visits on that list get a call."""


@dataclass(frozen=True)
class Pooled:
    """One list for all clinics: so many calls a day, or a share of that day's visits."""

    amount: float
    is_percent: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        number = text.strip().removesuffix("%")
        capacity = cls(float(number), True) if "%" in text else cls(int(number), False)
        if not 0 < capacity.amount <= (100 if capacity.is_percent else 10**6):
            raise ValueError(text)
        return capacity

    def __str__(self) -> str:
        return f"the top {self.amount:g}{'%' * self.is_percent} each day"

    def lists(self) -> pl.Expr:
        return pl.col("day").is_null()

    def calls(self, visits: pl.Expr) -> pl.Expr:
        return (visits * self.amount / 100).ceil() if self.is_percent else pl.lit(self.amount)


@dataclass(frozen=True)
class ByTeam:
    team_of_clinic: Mapping[int, int]
    calls_of_team: Mapping[int, int]

    def __str__(self) -> str:
        return "as many as each team has time for"

    def lists(self) -> pl.Expr:
        return pl.col("clinic").replace_strict(self.team_of_clinic, default=None)

    def calls(self, visits: pl.Expr) -> pl.Expr:
        return self.lists().replace_strict(self.calls_of_team, default=0)


TOP_TENTH = Pooled(10, is_percent=True)


def called(score: str, capacity: Capacity) -> pl.Expr:
    """From 0 to 1, because visits with equal scores share the places that they tie for."""
    same_list = [pl.col("day"), capacity.lists()]
    ahead, tied = (each.over(same_list) for each in total_below(WEIGHT, -pl.col(score)))
    calls = capacity.calls(WEIGHT.sum().over(same_list))
    return ((calls - ahead) / tied).clip(0, 1)


def caught(rows: pl.DataFrame, score: str, capacity: Capacity) -> dict[str, float | None]:
    calls, missed = pl.col("called"), WEIGHT * pl.col("missed")
    hits = (calls * missed).sum()
    figures = rows.with_columns(called=called(score, capacity)).select(
        precision=hits / (calls * WEIGHT).sum(), recall=hits / missed.sum()
    )
    return figures.fill_nan(None).row(0, named=True)
