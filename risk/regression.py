"""Logistic regression with an offset and a normal prior, which scikit-learn does not offer.

Every fit here is a correction to log-odds that we already have.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
BLOCK_ROWS = 20_000


def probability(log_odds: Vector) -> Vector:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -15, 15))))


def log_odds_of(risk: Any) -> Vector:
    values = np.asarray(risk, np.float64)
    return np.asarray(np.log(values / (1 - values)))


def worth(weights: Vector, information: Vector | float = 1) -> Vector:
    """The weights, scaled to what the rows really tell, so that a prior keeps its due say."""
    if not len(weights):
        return weights
    return np.asarray(weights * (np.sum(weights * information) / np.sum(weights**2 * information)))


def fit_correction(
    offset: Vector, terms: NDArray, missed: Vector, spreads: Any, weights: Vector | None = None
) -> Vector:
    """The terms' effects, by Newton's method. A spread is how large each is expected to be."""
    counts = np.ones(len(terms)) if weights is None else worth(weights)
    precision = np.ones(terms.shape[1]) / np.square(spreads)
    effects = np.zeros(terms.shape[1])
    for _ in range(50):
        gradient, curvature = -precision * effects, np.diag(precision)
        for first in range(0, len(terms), BLOCK_ROWS):
            rows = slice(first, first + BLOCK_ROWS)
            block = terms[rows]
            risk = probability(offset[rows] + block @ effects.astype(block.dtype))
            gradient += (counts[rows] * (missed[rows] - risk)).astype(block.dtype) @ block
            scaled = block * np.sqrt(counts[rows] * risk * (1 - risk)).astype(block.dtype)[:, None]
            curvature += scaled.T @ scaled
        step = np.linalg.solve(curvature, gradient)
        effects += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    return effects
