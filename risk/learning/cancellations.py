"""Tells the two kinds of miss apart: given a miss, would it be a late cancellation?"""

import numpy as np

from risk.estimators.inputs import TrainingSet
from risk.estimators.logistic import SplineLogistic
from risk.evidence.metrics import log_losses
from risk.learning.examples import Examples
from risk.learning.recipes import SPREADS

FEWEST_OF_EACH = 100


def fit_late_cancellation(examples: Examples) -> SplineLogistic | None:
    misses = examples[np.flatnonzero(examples.missed)]
    # From here on, "missed" stands for "cancelled late".
    misses = Examples(misses.visits.with_columns(missed="short_notice"), misses.features)
    if misses.rarer_outcome < FEWEST_OF_EACH:
        return None

    def fit(some: Examples, spread: float) -> SplineLogistic:
        rows = TrainingSet.of(some.features, some.missed, np.zeros(len(some)), some.weights)
        return SplineLogistic.fit(rows, spread)

    cut = len(misses) * 3 // 4
    earlier, later = misses[:cut], misses[cut:]

    def loss(spread: float) -> float:
        losses = log_losses(fit(earlier, spread).log_odds(later.features), later.missed)
        return float(np.average(losses, weights=later.weights))

    return fit(misses, min(SPREADS, key=loss))
