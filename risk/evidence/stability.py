"""Whether the visits being scored still look like those that the model was judged on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from risk.estimators.inputs import Input, choose_inputs
from risk.features import FAMILIES
from risk.regression import Vector

# The other families change from week to week by their nature, or grow as history builds up.
STEADY = ("patient", "booking")
RESTLESS = {"days_ahead", *(name for f in FAMILIES if f.name not in STEADY for name in f.features)}
QUANTILES = [0.2, 0.4, 0.6, 0.8]
COMMONEST_LEVELS = 8


def usual_values(features: pl.DataFrame, inputs: Iterable[str]) -> list[dict[str, Any]]:
    """For each input, some bands and the share of visits in each."""
    usual = []
    for each in choose_inputs(features.select(name for name in inputs if name not in RESTLESS)):
        if each.levels is None:
            values = features.select(each.encode(features.columns)).to_series().drop_nulls()
            edges = np.unique(np.quantile(values, QUANTILES)).tolist()
        else:
            edges = list(range(min(len(each.levels), COMMONEST_LEVELS)))
        shares = _shares(features, each, edges).tolist()
        usual.append({"input": each.model_dump(), "edges": edges, "shares": shares})
    return usual


def shifts(features: pl.DataFrame, usual: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Each input's population stability index. Above 0.25 is commonly called a large shift."""
    found = {}
    for each in usual:
        then, now = (
            np.array(each["shares"]),
            _shares(features, Input(**each["input"]), each["edges"]),
        )
        found[each["input"]["name"]] = float((now - then) @ np.log(now / then))
    return found


def _shares(features: pl.DataFrame, source: Input, edges: list[float]) -> Vector:
    """The last band is for missing values."""
    values = features.with_columns(source.encode(features.columns))[source.name].to_numpy()
    bands = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    return np.maximum(np.bincount(bands, minlength=len(edges) + 2) / len(values), 0.005)
