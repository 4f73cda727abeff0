import os
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

from risk.estimators.inputs import Contributions, Input, TrainingSet, as_matrix
from risk.features import FEATURES
from risk.regression import Vector, worth

# With fewer, it is faster to grow several models side by side.
ROWS_WORTH_THREADS = 150_000
SETTINGS = {
    "objective": "binary",
    "max_bin": 63,
    "cat_smooth": 100,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbosity": -1,
}


class Trees(BaseModel, frozen=True):
    """Boosted trees, or a random forest. LightGBM grows both, so both are stored as its text."""

    kind: Literal["trees"] = "trees"
    inputs: list[Input]
    text: str
    # LightGBM's raw scores for a forest are the sum of its trees rather than their mean.
    scale: float

    @classmethod
    def boost(cls, rows: TrainingSet, trees: int, leaves: int) -> Self:
        rising = [int(i.name in FEATURES and FEATURES[i.name].is_rising) for i in rows.inputs]
        settings = {
            "learning_rate": 0.05,
            "num_leaves": leaves,
            "min_data_in_leaf": 100,
            "lambda_l2": 50,
            "feature_fraction": 0.4,
            "monotone_constraints": rising,
        }
        return cls(inputs=rows.inputs, text=_grow(rows, settings, trees, rows.offset), scale=1)

    @classmethod
    def forest(cls, rows: TrainingSet, trees: int, leaves: int) -> Self:
        settings = {
            "boosting": "rf",
            "num_leaves": leaves,
            "min_data_in_leaf": 40,
            "bagging_fraction": 0.6,
            "bagging_freq": 1,
            "feature_fraction_bynode": 0.25,
        }
        return cls(inputs=rows.inputs, text=_grow(rows, settings, trees), scale=1 / trees)

    def log_odds(self, features: pl.DataFrame) -> Vector:
        raw = self._booster.predict(as_matrix(self.inputs, features), raw_score=True)
        return np.asarray(raw * self.scale)

    def contributions(self, features: pl.DataFrame) -> Contributions:
        shares = self._booster.predict(as_matrix(self.inputs, features), pred_contrib=True)
        return {each.name: shares[:, at] * self.scale for at, each in enumerate(self.inputs)}

    @cached_property
    def _booster(self) -> Any:
        return _lightgbm().Booster(model_str=self.text)


def _grow(
    rows: TrainingSet, settings: dict[str, Any], trees: int, offset: Vector | None = None
) -> str:
    lightgbm = _lightgbm()
    categories = [at for at, each in enumerate(rows.inputs) if each.levels is not None]
    weights = None if rows.weights is None else worth(rows.weights)
    data = lightgbm.Dataset(
        rows.matrix, rows.missed, weight=weights, init_score=offset, categorical_feature=categories
    )
    threads = {"num_threads": 1} if len(rows.missed) < ROWS_WORTH_THREADS else {}
    return str(lightgbm.train(SETTINGS | settings | threads, data, trees).model_to_string())


def _lightgbm() -> ModuleType:
    # Loaded on first use: a process that forks afterwards would hang.
    # Its threads would otherwise spin while they wait, which is ten times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    try:
        import lightgbm
    except OSError as error:
        raise ImproperlyConfigured(
            "LightGBM needs the OpenMP library. Install libgomp1 on Debian or Ubuntu, "
            "libgomp on Fedora, or `brew install libomp` on macOS."
        ) from error
    return lightgbm
