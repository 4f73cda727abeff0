"""Decides whether a new model may take over, on later visits that no model in the contest saw.

A model is refused only when a whole interval lies beyond a tolerance. So noise blocks nothing,
and a tie goes to the newer model.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import polars as pl

from risk.calibration import levelled
from risk.evidence.fairness import large_groups
from risk.evidence.metrics import calibration_slope, log_losses, mean_and_error
from risk.regression import Vector, probability
from risk.weights import weights_of

FALSE_ALARMS = 0.05
# In log loss. The first is about what 0.01 of AUROC is worth. The second is what it costs to
# tell a group that misses 25% of its visits that it misses 19%.
TOLERANCE = 0.002
GROUP_TOLERANCE = 0.01
UNDERSTATED_TOLERANCE = 0.02
SLOPES = (0.75, 1.33)
LEVEL_TOLERANCE = 0.03


@dataclass(frozen=True)
class Check:
    about: str
    estimate: float
    low: float
    high: float
    limit: str
    passed: bool

    @classmethod
    def of(
        cls,
        about: str,
        estimate: float,
        error: float,
        limits: tuple[float | None, float],
        among: int = 1,
    ) -> Self:
        """The interval widens with the number of checks that it is `among` (Bonferroni)."""
        reach = NormalDist().inv_cdf(1 - FALSE_ALARMS / among / 2) * error
        low, high, (least, most) = estimate - reach, estimate + reach, limits
        limit = f"at most {most}" if least is None else f"{least} to {most}"
        return cls(
            about,
            estimate,
            low,
            high,
            limit,
            bool(low <= most and (least is None or high >= least)),
        )


def judge(rows: pl.DataFrame, challenger: Vector, in_use: Vector, rival: str) -> list[Check]:
    """`rows` have `missed`, `patient` and the audit's groups."""
    checks = [extra_loss_check(rows, challenger, in_use, rival)]
    missed, patients, weights = _missed(rows), rows["patient"].to_numpy(), weights_of(rows)
    extra = _extra_loss(rows, challenger, in_use)
    ours, theirs = (
        missed - probability(levelled(each, missed, weights)) for each in (challenger, in_use)
    )
    groups = list(large_groups(rows))
    for audit, group, members in groups:
        # A group that is understated loses calls. The challenger answers for what it adds to that.
        already = np.average(theirs[members], weights=weights[members])
        understated = ours[members] - max(0, already)
        for about, values, limit in (
            ("Extra log loss", extra[members], GROUP_TOLERANCE),
            ("Risk newly understated", understated, UNDERSTATED_TOLERANCE),
        ):
            estimate = mean_and_error(values, patients[members], weights[members])
            name = f"{about} against {rival}, for {audit}: {group}"
            checks.append(Check.of(name, *estimate, (None, limit), among=2 * len(groups)))
    return checks


def extra_loss_check(rows: pl.DataFrame, ours: Vector, theirs: Vector, rival: str) -> Check:
    estimate = _mean_over(rows, _extra_loss(rows, ours, theirs))
    return Check.of(f"Extra log loss against {rival}", *estimate, (None, TOLERANCE))


def slope_check(rows: pl.DataFrame, log_odds: Vector) -> Check:
    estimate = calibration_slope(log_odds, _missed(rows), weights_of(rows))
    return Check.of("Calibration slope", *estimate, SLOPES)


def level_check(rows: pl.DataFrame, log_odds: Vector) -> Check:
    """For live scores only. A new model's level is set afresh from the latest visits."""
    estimate = _mean_over(rows, probability(log_odds) - _missed(rows))
    return Check.of(
        "Mean risk less the share missed", *estimate, (-LEVEL_TOLERANCE, LEVEL_TOLERANCE)
    )


def _extra_loss(rows: pl.DataFrame, ours: Vector, theirs: Vector) -> Vector:
    missed, weights = _missed(rows), weights_of(rows)
    ours, theirs = (log_losses(levelled(each, missed, weights), missed) for each in (ours, theirs))
    return ours - theirs


def _mean_over(rows: pl.DataFrame, values: Vector) -> tuple[float, float]:
    return mean_and_error(values, rows["patient"].to_numpy(), weights_of(rows))


def _missed(rows: pl.DataFrame) -> Vector:
    return rows["missed"].cast(pl.Float64).to_numpy()
