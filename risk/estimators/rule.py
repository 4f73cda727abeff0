from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.calibration import Vector


class MissRate(BaseModel, frozen=True):
    """The patient's miss rate, smoothed toward the clinic's. It needs no training."""

    kind: Literal["miss_rate"] = "miss_rate"

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return _log_odds(features["miss_rate"])

    def contributions(self, features: pl.DataFrame) -> pl.DataFrame:
        above_clinic = self.log_odds(features) - _log_odds(features["clinic_miss_rate"])
        return pl.DataFrame({"miss_rate": above_clinic})


def _log_odds(rate: pl.Series) -> Vector:
    values = rate.cast(pl.Float64).to_numpy()
    return np.asarray(np.log(values / (1 - values)))
