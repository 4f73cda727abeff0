"""Finds how far each day strayed for reasons of its own: a storm, a strike, a late reminder run.

A day's visits share that luck. A model that took them for independent would credit it to the
weekday, the weather or whatever else they have in common.
"""

import numpy as np
import polars as pl

from risk.estimators.inputs import TrainingSet
from risk.features import FEATURES, calendar, weather
from risk.regression import Vector, probability

# In log-odds: how far a day is expected to stray, and one term to move it.
DAY_SPREAD, TERM_SPREAD = 0.15, 0.1
MOST_LEVELS = 12
ABOUT_DAY = {*calendar.FAMILY.features, *weather.FAMILY.features}


def day_effects(rows: TrainingSet, days: pl.Series) -> Vector:
    """For each visit, the part of its day's log-odds that calendar and weather don't explain."""
    day = days.rank("dense").to_numpy().astype(np.intp) - 1
    risk = probability(rows.offset)
    weights = np.ones(len(day)) if rows.weights is None else rows.weights
    information = np.bincount(day, weights * risk * (1 - risk))
    strays = np.bincount(day, weights * (rows.missed - risk)) / information
    chance = np.bincount(day, weights**2 * risk * (1 - risk)) / information**2
    precision = 1 / (chance + DAY_SPREAD**2)
    # A profile's extra column may describe the day too.
    extras = {each.name for each in rows.inputs} - set(FEATURES)
    terms = _daily_means(rows.only(ABOUT_DAY | extras), day)
    weighted = terms.T * precision
    prior = np.eye(len(weighted)) / TERM_SPREAD**2
    explained = terms @ np.linalg.solve(weighted @ terms + prior, weighted @ strays)
    return np.asarray(DAY_SPREAD**2 * precision * (strays - explained))[day]


def _daily_means(rows: TrainingSet, day: np.ndarray) -> Vector:
    """Of each number in standard deviations, each flag, and each category's commonest levels."""
    visits = np.bincount(day)
    sums: list[np.ndarray] = [np.zeros(len(visits))]
    for source, values in zip(rows.inputs, rows.matrix.T, strict=True):
        if source.levels is not None:
            codes = range(min(len(source.levels), MOST_LEVELS))
            sums += [np.bincount(day, values == code) for code in codes]
            continue
        centred = np.nan_to_num(values - np.nanmean(values, dtype=np.float64))
        unit = 1 if np.ptp(centred).round(6) in (0, 1) else centred.std()
        sums.append(np.bincount(day, centred / unit))
    means = np.column_stack(sums) / visits[:, None]
    return np.asarray(means - np.average(means, axis=0, weights=visits))
