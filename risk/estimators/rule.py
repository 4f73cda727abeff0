from typing import Literal

import polars as pl
from pydantic import BaseModel

from risk.estimators.inputs import Contributions
from risk.regression import Vector, log_odds_of


class MissRate(BaseModel, frozen=True):
    """The patient's miss rate, smoothed toward the clinic's. It needs no training."""

    kind: Literal["miss_rate"] = "miss_rate"

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return log_odds_of(features["miss_rate"])

    def contributions(self, features: pl.DataFrame) -> Contributions:
        return {"miss_rate": self.log_odds(features) - log_odds_of(features["clinic_miss_rate"])}
