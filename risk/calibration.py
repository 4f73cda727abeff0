"""Makes a risk of 20% mean that one in five such visits is missed."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from risk.regression import Vector, fit_correction

# How far each term is expected to stray from no correction, so that few rows move it little.
SLOPE_SPREAD = 0.25
LEVEL_SPREAD = 1.0


class Calibration(BaseModel, frozen=True):
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(
        cls,
        log_odds: Vector,
        missed: Vector,
        weights: Vector | None = None,
        slope_spread: float = SLOPE_SPREAD,
    ) -> Self:
        centre = np.average(log_odds, weights=weights)
        terms = np.column_stack([log_odds - centre, np.ones_like(log_odds)])
        tilt, shift = fit_correction(log_odds, terms, missed, [slope_spread, LEVEL_SPREAD], weights)
        return cls(slope=1 + tilt, intercept=shift - tilt * centre)

    def shifted(self, by: float) -> Self:
        return self.model_copy(update={"intercept": self.intercept + by})

    def apply(self, log_odds: Vector) -> Vector:
        return self.slope * log_odds + self.intercept


def level_shift(log_odds: Vector, missed: Vector, weights: Vector | None = None) -> float:
    """What to add to the log-odds so that they match how often these visits were missed."""
    terms = np.ones((len(log_odds), 1))
    return float(fit_correction(log_odds, terms, missed, LEVEL_SPREAD, weights)[0])


def levelled(log_odds: Vector, missed: Vector, weights: Vector | None = None) -> Vector:
    """For comparing models on all but their overall level, which the night corrects anyway."""
    return log_odds + level_shift(log_odds, missed, weights)
