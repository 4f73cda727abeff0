"""Makes a risk of 20% mean that one in five such visits is missed."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Vector = NDArray[np.float64]

# How far each term is expected to stray from no correction, so that few rows move it little.
SLOPE_SPREAD = 0.25
INTERCEPT_SPREAD = 1.0


class Calibration(BaseModel, frozen=True):
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, log_odds: Vector, missed: Vector) -> Self:
        centre = log_odds.mean()
        terms = np.column_stack([log_odds - centre, np.ones_like(log_odds)])
        tilt, shift = _correction(log_odds, terms, missed, [SLOPE_SPREAD, INTERCEPT_SPREAD])
        return cls(slope=1 + tilt, intercept=shift - tilt * centre)

    def recentred(self, log_odds: Vector, missed: Vector) -> Self:
        shift = level_shift(self.apply(log_odds), missed, INTERCEPT_SPREAD)
        return self.model_copy(update={"intercept": self.intercept + shift})

    def apply(self, log_odds: Vector) -> Vector:
        return self.slope * log_odds + self.intercept


def probability(log_odds: Vector) -> Vector:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -15, 15))))


def level_shift(log_odds: Vector, missed: Vector, spread: float) -> float:
    """What to add to the log-odds so that they match how often these visits were missed."""
    return float(_correction(log_odds, np.ones((len(log_odds), 1)), missed, [spread])[0])


def _correction(log_odds: Vector, terms: Vector, missed: Vector, spreads: list[float]) -> Vector:
    """Logistic regression with an offset and a normal prior, which scikit-learn does not offer."""
    precision = np.diag(1 / np.square(spreads))
    weights = np.zeros(len(spreads))
    for _ in range(50):
        risk = probability(log_odds + terms @ weights)
        gradient = terms.T @ (missed - risk) - precision @ weights
        step = np.linalg.solve((terms.T * (risk * (1 - risk))) @ terms + precision, gradient)
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return weights
