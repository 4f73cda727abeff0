"""Logistic regression on linear splines. Once fitted it is a set of curves that anyone can read."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.calibration import LEVEL_SPREAD
from risk.estimators.inputs import Contributions, Input, Matrix, TrainingSet, as_matrix
from risk.regression import Vector, fit_correction

KNOTS = (0.005, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95, 0.995)


class Curve(BaseModel, frozen=True):
    """One input's effect on the log-odds, against an average visit. Flat beyond its knots."""

    knots: list[float]
    effects: list[float]
    if_missing: float

    def at(self, values: Matrix) -> Vector:
        effects = np.interp(values, self.knots, self.effects)
        return np.where(np.isnan(values), self.if_missing, effects)


class SplineLogistic(BaseModel, frozen=True):
    kind: Literal["logistic"] = "logistic"
    inputs: list[Input]
    curves: list[Curve]
    intercept: float

    @classmethod
    def fit(cls, rows: TrainingSet, spread: float, quantiles: Sequence[float] = KNOTS) -> Self:
        """`spread` is how large a step between two knots is expected to be, in log-odds."""
        columns = zip(rows.inputs, rows.matrix.T, strict=True)
        bases = [Basis(each, values, quantiles) for each, values in columns]
        edges = np.cumsum([1, *(basis.width for basis in bases)])
        places = [slice(first, last) for first, last in pairwise(edges)]
        terms = np.zeros((len(rows.missed), edges[-1]), np.float32, order="F")
        for basis, place in zip(bases, places, strict=True):
            terms[:, place] = basis.columns().T
        means = terms.mean(axis=0, dtype=np.float64)
        terms -= means.astype(np.float32)
        terms[:, 0] = 1
        spreads = [LEVEL_SPREAD, *[spread] * (edges[-1] - 1)]
        weights = fit_correction(rows.offset, terms, rows.missed, spreads, rows.weights)
        curves = [b.curve(weights[at], means[at]) for b, at in zip(bases, places, strict=True)]
        return cls(inputs=rows.inputs, curves=curves, intercept=float(weights[0]))

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return sum(self.contributions(features).values(), np.full(len(features), self.intercept))

    def contributions(self, features: pl.DataFrame) -> Contributions:
        columns = zip(self.inputs, self.curves, as_matrix(self.inputs, features).T, strict=True)
        return {each.name: curve.at(values) for each, curve, values in columns}


class Basis:
    """A number becomes ramps from knot to knot, so that the penalty smooths its curve.

    A category becomes one column for each level. Either may end with a column for missing values.
    """

    def __init__(self, source: Input, values: Matrix, quantiles: Sequence[float]) -> None:
        self.values, self.missing = values, np.isnan(values)
        self.is_category = source.levels is not None
        if source.levels is not None:
            self.knots = np.arange(len(source.levels), dtype=np.float32)
        else:
            present = values[~self.missing]
            self.knots = np.unique(np.quantile(present, quantiles, method="nearest"))
        self.steps = len(self.knots) - (not self.is_category)
        self.width = self.steps + bool(self.missing.any())

    def columns(self) -> Matrix:
        knots = self.knots[:, None]
        if self.is_category:
            steps = self.values == knots
        else:
            ramps = np.clip((self.values - knots[:-1]) / np.diff(knots, axis=0), 0, 1)
            # A missing value sits at the average, so that its own column holds only the difference.
            steps = np.where(self.missing, np.nanmean(ramps, axis=1, keepdims=True), ramps)
        return np.vstack([steps, self.missing])[: self.width].astype(np.float32, copy=False)

    def curve(self, weights: Vector, means: Vector) -> Curve:
        steps, for_missing = weights[: self.steps], weights[self.steps :].sum()
        if self.is_category:
            effects = steps
        else:
            effects = np.concatenate([[0], np.cumsum(steps)])
            for_missing += steps @ means[: self.steps]
        average = weights @ means
        return Curve(
            knots=self.knots.tolist(),
            effects=(effects - average).tolist(),
            if_missing=float(for_missing - average),
        )
