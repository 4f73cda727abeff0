"""What each way of ranking would have prevented among held-out visits."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.evidence.capacity import called
from risk.uplift.learner import Uplift, plain_terms
from risk.uplift.trials import Trial

RANKINGS = ("benefit", "risk", "random")
# A pilot enrols twice as many as there is time to call. No setting moves this, so none can be
# tried until the answer suits.
AT_CAPACITY = 0.5
CURVE_STEPS = 10


class Estimate(BaseModel, frozen=True):
    """Misses prevented for each 100 places on the list."""

    value: float
    error: float

    def at_least(self, doubt: float) -> float:
        return self.value + NormalDist().inv_cdf(doubt) * self.error

    @property
    def low(self) -> float:
        return self.at_least(0.025)

    @property
    def high(self) -> float:
        return self.at_least(0.975)


class Comparison(BaseModel, frozen=True):
    # At capacity, by ranking.
    prevented: dict[str, Estimate]
    over_risk: Estimate
    over_random: Estimate

    @classmethod
    def of(cls, judged: pl.DataFrame) -> Self:
        listed = judged.with_columns(**listed_by(AT_CAPACITY))
        benefit, risk, random = map(pl.col, RANKINGS)
        return cls(
            prevented={name: _estimate(listed, pl.col(name)) for name in RANKINGS},
            over_risk=_estimate(listed, benefit - risk),
            over_random=_estimate(listed, benefit - random),
        )


def judge(uplift: Uplift, learned_from: Trial, held_out: Trial) -> pl.DataFrame:
    """Adds each held-out visit's predicted `benefit`, and the misses that its call `prevented`.

    That is very noisy for one visit, but right on average over any visits that are chosen without
    looking at arms or outcomes. Taking off what risk already explains only steadies it.
    """
    weights = np.linalg.lstsq(plain_terms(learned_from), learned_from.column("missed"))[0]
    if_called, if_not = (plain_terms(held_out, arm) @ weights for arm in (1, 0))
    arm, chance, missed = map(held_out.column, ("called", "chance", "missed"))
    when_called = if_called + arm / chance * (missed - if_called)
    when_not = if_not + (1 - arm) / (1 - chance) * (missed - if_not)
    return held_out.visits.with_columns(
        benefit=uplift.benefit(held_out.visits["risk"], held_out.features),
        prevented=when_not - when_called,
        # One list, as `called` knows it, is one day's.
        day=pl.col("round"),
    )


def qini_curves(judged: pl.DataFrame) -> dict[str, list[tuple[float, float]]]:
    """By ranking: a share of each round that is called, and the share of all visits it saves."""
    curves: dict[str, list[tuple[float, float]]] = {name: [] for name in RANKINGS}
    for share in (step / CURVE_STEPS for step in range(CURVE_STEPS + 1)):
        saved = {
            name: (is_in * pl.col("prevented")).mean() for name, is_in in listed_by(share).items()
        }
        for name, value in judged.select(**saved).row(0, named=True).items():
            curves[name].append((share, value))
    return curves


def listed_by(share: float) -> dict[str, pl.Expr]:
    """By ranking, how much of a call each visit gets."""
    top = _Top(share)
    return {"benefit": called("benefit", top), "risk": called("risk", top), "random": pl.lit(share)}


@dataclass(frozen=True)
class _Top:
    """Not rounded, so that every ranking makes exactly as many calls."""

    share: float

    def lists(self) -> pl.Expr:
        return pl.col("round")

    def calls(self, visits: pl.Expr) -> pl.Expr:
        return visits * self.share


def _estimate(listed: pl.DataFrame, calls: pl.Expr) -> Estimate:
    """Patients were randomised, not visits, so the error is that of a sum over patients."""
    per_hundred = 100 / (AT_CAPACITY * len(listed))
    patients = listed.group_by("person", maintain_order=True).agg(
        prevented=(calls * pl.col("prevented")).sum(), visits=pl.len()
    )
    prevented, visits = patients["prevented"].to_numpy(), patients["visits"].to_numpy()
    surprises = prevented - visits * prevented.sum() / visits.sum()
    return Estimate(
        value=per_hundred * prevented.sum(), error=per_hundred * np.sqrt(surprises @ surprises)
    )
