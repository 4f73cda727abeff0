"""Turns features into the numbers that an estimator takes."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from risk.features import FEATURES
from risk.regression import Vector
from scheduling.columns import EXTRA_PREFIX

Matrix = NDArray[np.float32]
# By feature, how far it moves each visit's log-odds from those of an average visit.
Contributions = dict[str, Vector]
MOST_LEVELS = 200
FEWEST_ROWS = 30


class Input(BaseModel, frozen=True):
    name: str
    # A category's levels, commonest first. None for a number.
    levels: list[str] | None = None

    def encode(self, given: Container[str]) -> pl.Expr:
        levels = None if self.levels is None else tuple(self.levels)
        return _encoding(self.name, levels, self.name in given)


# For one visit, building these takes longer than the prediction.
@lru_cache(maxsize=4096)
def _encoding(name: str, levels: tuple[str, ...] | None, is_given: bool) -> pl.Expr:
    value = pl.col(name) if is_given else pl.lit(None, pl.String)
    if levels is not None:
        codes = {level: code for code, level in enumerate(levels)}
        value = value.cast(pl.String).replace_strict(codes, default=None)
    number = value.cast(pl.Float32, strict=False)
    return pl.when(number.is_finite()).then(number).alias(name)


@dataclass(frozen=True)
class TrainingSet:
    inputs: list[Input]
    matrix: Matrix
    missed: Vector
    # Log-odds that the estimator is to correct, and need not explain.
    offset: Vector
    # How many visits each row stands for, if not just itself.
    weights: Vector | None = None

    @classmethod
    def of(
        cls, features: pl.DataFrame, missed: Vector, offset: Vector, weights: Vector | None = None
    ) -> "TrainingSet":
        inputs = choose_inputs(features)
        return cls(inputs, as_matrix(inputs, features), missed, offset, weights)

    def only(self, names: Container[str]) -> "TrainingSet":
        kept = [at for at, each in enumerate(self.inputs) if each.name in names]
        inputs = [self.inputs[at] for at in kept]
        return replace(self, inputs=inputs, matrix=self.matrix[:, kept])


def choose_inputs(features: pl.DataFrame) -> list[Input]:
    """Every feature that varies. A site that lacks the data for one simply goes without."""
    inputs = []
    for column in features:
        is_input = column.name not in FEATURES or FEATURES[column.name].is_input
        if not is_input or column.count() < FEWEST_ROWS or column.n_unique() < 2:
            continue
        if is_numeric(column):
            if column.cast(pl.Float32, strict=False).is_finite().sum() >= FEWEST_ROWS:
                inputs.append(Input(name=column.name))
            continue
        counts = column.drop_nulls().alias("level").value_counts()
        common = counts.filter(pl.col("count") >= FEWEST_ROWS)
        common = common.sort("count", "level", descending=[True, False])
        if len(common):
            inputs.append(Input(name=column.name, levels=common["level"][:MOST_LEVELS].to_list()))
    return inputs


def as_matrix(inputs: list[Input], features: pl.DataFrame) -> Matrix:
    """Whatever is missing, or was never seen in training, is NaN."""
    if not inputs:
        return np.empty((len(features), 0), np.float32)
    given = set(features.columns)
    encoded = features.with_columns(each.encode(given) for each in inputs)
    return encoded.select(each.name for each in inputs).to_numpy(order="fortran")


def is_numeric(column: pl.Series) -> bool:
    """A profile's extra columns are stored as text, whatever they hold."""
    return column.dtype != pl.String or (
        column.name.startswith(EXTRA_PREFIX)
        and column.cast(pl.Float32, strict=False).count() >= 0.99 * column.count()
    )
