from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from risk.calibration import Calibration
from risk.estimators.inputs import Contributions
from risk.estimators.logistic import SplineLogistic
from risk.estimators.rule import MissRate
from risk.estimators.trees import Trees
from risk.regression import Vector, probability

Estimator = Annotated[MissRate | SplineLogistic | Trees, Field(discriminator="kind")]


class LocalFit(BaseModel, frozen=True):
    """A correction for some clinics: those of one specialty, or a single one."""

    clinics: list[str]
    correction: SplineLogistic


class Predictor(BaseModel, frozen=True):
    """Everything that turns features into a risk. Its JSON is the stored form of a model."""

    format: Literal[1] = 1
    # Fitted on the whole system. Their log-odds are averaged.
    members: list[Estimator] = [MissRate()]
    local_fits: list[LocalFit] = []
    calibration: Calibration = Calibration()
    # The log-odds that a miss would be a late cancellation rather than a no-show.
    late_cancellation: SplineLogistic | None = None

    def uncalibrated(self, features: pl.DataFrame) -> Vector:
        total = np.zeros(len(features))
        for estimator, rows, weight in self._parts(features):
            total[rows] += weight * estimator.log_odds(features[rows])
        return total

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return self.calibration.apply(self.uncalibrated(features))

    def risk(self, features: pl.DataFrame, drift: float = 0) -> Vector:
        return probability(self.log_odds(features) + drift)

    def share_cancelling(self, features: pl.DataFrame) -> Vector | None:
        return (
            probability(self.late_cancellation.log_odds(features))
            if self.late_cancellation
            else None
        )

    def contributions(self, features: pl.DataFrame) -> Contributions:
        total: Contributions = defaultdict(lambda: np.zeros(len(features)))
        for estimator, rows, weight in self._parts(features):
            for name, share in estimator.contributions(features[rows]).items():
                total[name][rows] += weight * self.calibration.slope * share
            if isinstance(estimator, SplineLogistic) and not isinstance(rows, slice):
                total["clinic"][rows] += self.calibration.slope * estimator.intercept
        return dict(total)

    def _parts(
        self, features: pl.DataFrame
    ) -> Iterator[tuple[Estimator, slice | np.ndarray, float]]:
        if features.is_empty():
            return
        for member in self.members:
            yield member, slice(None), 1 / len(self.members)
        for fit in self.local_fits:
            if len(rows := features["clinic"].is_in(fit.clinics).arg_true()):
                yield fit.correction, rows.to_numpy(), 1
