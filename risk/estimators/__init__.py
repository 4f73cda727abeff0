from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from risk.calibration import Calibration, Vector, probability
from risk.estimators.boosted import BoostedTrees
from risk.estimators.logistic import SplineLogistic
from risk.estimators.rule import MissRate

Estimator = MissRate | SplineLogistic | BoostedTrees


class Predictor(BaseModel, frozen=True):
    """Everything that turns features into a risk. Its JSON is the stored form of a model."""

    format: Literal[1] = 1
    estimator: Annotated[Estimator, Field(discriminator="kind")] = MissRate()
    calibration: Calibration = Calibration()

    def log_odds(self, features: pl.DataFrame) -> Vector:
        if features.is_empty():
            return np.empty(0)
        return self.calibration.apply(self.estimator.log_odds(features))

    def risk(self, features: pl.DataFrame, drift: float = 0) -> Vector:
        return probability(self.log_odds(features) + drift)
