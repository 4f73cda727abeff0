"""How good some risks turned out to be."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from risk.calibration import Vector


@dataclass(frozen=True)
class Capacity:
    """Calls a day: a number, or a share of that day's visits."""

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

    def calls(self, visits: pl.Expr) -> pl.Expr:
        return (visits * self.amount / 100).ceil() if self.is_percent else pl.lit(self.amount)


TOP_TENTH = Capacity(10, is_percent=True)


def log_losses(risk: Vector, missed: Vector) -> Vector:
    return np.asarray(-np.log(np.where(missed == 1, risk, 1 - risk)))


def ranking_figures(rows: pl.DataFrame, score: str, capacity: Capacity) -> dict[str, float | None]:
    """Needs `day` and `missed`. Visits with equal scores share the places that they tie for."""
    missed, ranked = pl.col("missed").cast(pl.Float64), pl.col(score)
    misses, kept = missed.sum(), (1 - missed).sum()
    auroc = ((ranked.rank() * missed).sum() - misses * (misses + 1) / 2) / (misses * kept)
    ahead = ranked.rank("min", descending=True).over("day") - 1
    tied = pl.len().over("day", score)
    called = ((capacity.calls(pl.len().over("day")) - ahead.cast(pl.Float64)) / tied).clip(0, 1)
    caught = (called * missed).sum()
    figures = rows.select(auroc=auroc, precision=caught / called.sum(), recall=caught / misses)
    return figures.fill_nan(None).row(0, named=True)


def risk_figures(rows: pl.DataFrame, capacity: Capacity) -> dict[str, float | None]:
    risk, missed = pl.col("risk"), pl.col("missed").cast(pl.Float64)
    figures = rows.select(
        mean_risk=risk.mean(), miss_rate=missed.mean(), brier=((risk - missed) ** 2).mean()
    )
    return ranking_figures(rows, "risk", capacity) | figures.row(0, named=True)


def calibration_table(rows: pl.DataFrame, bands: int = 10) -> pl.DataFrame:
    band = (pl.col("risk").rank("min") - 1) * bands // pl.len()
    table = rows.group_by(band=band).agg(pl.mean("risk", "missed"), visits=pl.len())
    return table.sort("band").drop("band")
