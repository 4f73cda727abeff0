"""Follows the miss rate as it moves between one training and the next."""

from datetime import datetime

import numpy as np
import polars as pl

from risk.history import History
from risk.regression import Vector, probability

DRIFT_DAYS = 56
HALF_LIFE_DAYS = 14
# All in log-odds: how far one day strays by itself, how far the level is expected to move, and
# a move too small to be worth following.
DAY_SPREAD, DRIFT_SPREAD, NEGLIGIBLE = 0.1, 0.15, 0.1
# A day further than this many standard errors from the rest, as in a strike, counts as only so far.
OUTLIER = 2.5


def measure_drift(scored: pl.DataFrame, history: History, moment: datetime) -> float:
    """From each `appointment`'s undrifted `log_odds`, and the labels known at the moment."""
    age = (moment - pl.col("day_end")).dt.total_days()
    labels = history.labels(moment).select("appointment", "missed", age=age)
    rows = scored.join(labels.filter(pl.col("age") < DRIFT_DAYS), "appointment")
    return level_of(*rows.select("log_odds", "missed", "age").cast(pl.Float64).to_numpy().T)


def level_of(log_odds: Vector, missed: Vector, age_days: Vector) -> float:
    """A weighted mean of each day's own shift. Days are the unit, as their visits share a fate."""
    if not len(missed):
        return 0
    ages, day = np.unique(age_days, return_inverse=True)
    level = 0.0
    for _ in range(4):  # Newton's method.
        risk = probability(log_odds + level)
        information = np.bincount(day, risk * (1 - risk))
        shifts = level + np.bincount(day, missed - risk) / information
        variance = 1 / information + DAY_SPREAD**2
        # Three days of no shift stand in for the others until there are some.
        usual, reach = np.median([*shifts, 0, 0, 0]), OUTLIER * np.sqrt(variance)
        weights = 0.5 ** (ages / HALF_LIFE_DAYS) / variance
        total = weights.sum() + DRIFT_SPREAD**-2
        level = float(weights @ np.clip(shifts, usual - reach, usual + reach) / total)
    return float(level**3 / (level**2 + 1 / total + NEGLIGIBLE**2))


def risks_night_by_night(history: History, visits: pl.DataFrame, log_odds: Vector) -> Vector:
    """The risks that one model would have given, each `moment` allowing for the drift so far."""
    scored = visits.select("appointment", "moment").with_columns(log_odds=log_odds)
    # Narrowed once, so that each night looks only at the visits that this model scored.
    own = history.narrowed_to(visits["appointment"])
    drifts = {moment: measure_drift(scored, own, moment) for moment in visits["moment"].unique()}
    return probability(log_odds + np.array([drifts[moment] for moment in visits["moment"]]))
