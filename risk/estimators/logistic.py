"""Logistic regression on linear splines. Once fitted it is a set of curves that anyone can read."""

from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.calibration import Vector
from risk.estimators.inputs import Input, Matrix, as_matrix

KNOT_QUANTILES = [0.005, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.95, 0.995]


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
    def fit(cls, inputs: list[Input], matrix: Matrix, missed: Vector, penalty: float) -> Self:
        # Imported here because scoring does not need it, and it takes a second to load.
        from sklearn.linear_model import LogisticRegression

        bases = [_Basis(each, values) for each, values in zip(inputs, matrix.T, strict=True)]
        ends = np.cumsum([basis.width for basis in bases])
        design = np.empty((len(matrix), ends[-1]), np.float32, order="F")
        for basis, end in zip(bases, ends, strict=True):
            design[:, end - basis.width : end] = basis.columns().T
        means = design.mean(axis=0, dtype=np.float64)
        design -= means.astype(np.float32)
        fitted = LogisticRegression(C=1 / penalty, solver="newton-cholesky").fit(design, missed)
        parts = zip(bases, *(np.split(v, ends[:-1]) for v in (fitted.coef_[0], means)), strict=True)
        curves = [basis.curve(weights, mean) for basis, weights, mean in parts]
        return cls(inputs=inputs, curves=curves, intercept=float(fitted.intercept_[0]))

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return np.asarray(self.contributions(features).sum_horizontal().to_numpy() + self.intercept)

    def contributions(self, features: pl.DataFrame) -> pl.DataFrame:
        columns = zip(self.inputs, self.curves, as_matrix(self.inputs, features).T, strict=True)
        return pl.DataFrame({each.name: curve.at(values) for each, curve, values in columns})


class _Basis:
    """A number becomes ramps from knot to knot, so that the penalty smooths its curve.

    A category becomes one column for each level. Either may end with a column for missing values.
    """

    def __init__(self, source: Input, values: Matrix) -> None:
        self.values, self.missing = values, np.isnan(values)
        self.is_category = source.levels is not None
        if source.levels is not None:
            self.knots = np.arange(len(source.levels), dtype=np.float32)
        else:
            present = values[~self.missing]
            self.knots = np.unique(np.quantile(present, KNOT_QUANTILES, method="nearest"))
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
