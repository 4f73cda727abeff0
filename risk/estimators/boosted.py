from functools import cached_property
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

from risk.calibration import Vector
from risk.estimators.inputs import Input, Matrix, as_matrix

MOST_TREES = 600
PATIENCE = 30
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 15,
    "min_data_in_leaf": 100,
    "lambda_l2": 30,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "cat_smooth": 100,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbosity": -1,
}


class BoostedTrees(BaseModel, frozen=True):
    kind: Literal["lightgbm"] = "lightgbm"
    inputs: list[Input]
    trees: int
    text: str

    @classmethod
    def fit(
        cls,
        inputs: list[Input],
        matrix: Matrix,
        missed: Vector,
        trees: int = MOST_TREES,
        stop_on: tuple[Matrix, Vector] | None = None,
    ) -> Self:
        lightgbm = _lightgbm()
        categories = [at for at, each in enumerate(inputs) if each.levels is not None]
        rows = lightgbm.Dataset(matrix, missed, categorical_feature=categories)
        booster = lightgbm.train(
            SETTINGS,
            rows,
            trees,
            valid_sets=[rows.create_valid(*stop_on)] if stop_on else None,
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)] if stop_on else None,
        )
        return cls(inputs=inputs, trees=booster.num_trees(), text=booster.model_to_string())

    def log_odds(self, features: pl.DataFrame) -> Vector:
        return np.asarray(self._booster.predict(as_matrix(self.inputs, features), raw_score=True))

    def contributions(self, features: pl.DataFrame) -> pl.DataFrame:
        shares = self._booster.predict(as_matrix(self.inputs, features), pred_contrib=True)
        return pl.DataFrame(shares[:, :-1], [each.name for each in self.inputs], orient="row")

    @cached_property
    def _booster(self) -> Any:
        return _lightgbm().Booster(model_str=self.text)


def _lightgbm() -> ModuleType:
    # Loaded on first use: a process that forks afterwards would hang.
    try:
        import lightgbm
    except OSError as error:
        raise ImproperlyConfigured(
            "LightGBM needs the OpenMP library. Install libgomp1 on Debian or Ubuntu, "
            "libgomp on Fedora, or `brew install libomp` on macOS."
        ) from error
    return lightgbm
