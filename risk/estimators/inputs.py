"""Turns features into the numbers that an estimator takes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from scheduling.columns import EXTRA_PREFIX

Matrix = NDArray[np.float32]
MOST_LEVELS = 200
FEWEST_ROWS = 30


class Input(BaseModel, frozen=True):
    name: str
    # A category's levels, commonest first. None for a number.
    levels: list[str] | None = None

    def encode(self, features: pl.DataFrame) -> pl.Expr:
        value = pl.col(self.name) if self.name in features.columns else pl.lit(None, pl.String)
        if self.levels is not None:
            codes = {level: code for code, level in enumerate(self.levels)}
            value = value.replace_strict(codes, default=None)
        number = value.cast(pl.Float32, strict=False)
        return pl.when(number.is_finite()).then(number).alias(self.name)


def choose_inputs(features: pl.DataFrame) -> list[Input]:
    """Every feature that varies. A site that lacks the data for one simply goes without."""
    inputs = []
    for column in features:
        if column.count() < FEWEST_ROWS or column.n_unique() < 2:
            continue
        if column.dtype != pl.String or _is_numeric_extra(column):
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
    encoded = features.with_columns(each.encode(features) for each in inputs)
    return encoded.select(each.name for each in inputs).to_numpy(order="fortran")


def _is_numeric_extra(column: pl.Series) -> bool:
    return (
        column.name.startswith(EXTRA_PREFIX)
        and column.cast(pl.Float32, strict=False).count() >= 0.99 * column.count()
    )
