"""Follows the miss rate as it moves between one training and the next."""

from datetime import datetime

import numpy as np
import polars as pl

from risk.history import History, known_at
from risk.regression import Vector, probability, worth

DRIFT_DAYS, LATELY_DAYS, HALF_LIFE_DAYS = 56, 7, 14
# In log-odds: how far a day or a week strays by itself, and a move too small to be worth following.
STRAY, NEGLIGIBLE = 0.1, 0.1
# In standard errors: how far a day must stray to be set aside, or a week to count as a new level.
UNUSUAL = 3


def measure_drift(scored: pl.DataFrame, history: History, moment: datetime) -> float:
    """From each `appointment`'s undrifted `log_odds`, and the labels known at the moment."""
    days = history.diary.filter(known_at(moment)).select("appointment", "day", "day_end")
    closed = history.outcomes.filter(known_at(moment))["appointment"].implode()
    # Until a day's attendances are in, it has only its cancellations, and would look dire.
    is_mostly_in = pl.col("appointment").is_in(closed).mean().over("day") >= 0.5
    rows = (
        scored.join(days, "appointment")
        .with_columns(age=(moment - pl.col("day_end")).dt.total_days())
        .filter(is_mostly_in, pl.col("age") < DRIFT_DAYS)
        .join(history.labels(moment).select("appointment", "missed", "weight"), "appointment")
    )
    columns = rows.select("log_odds", "missed", "age", "weight").cast(pl.Float64)
    return level_of(*columns.to_numpy().T)


def level_of(
    log_odds: Vector, missed: Vector, age_days: Vector, weights: Vector | None = None
) -> float:
    """The shift that recent weeks call for, or the last week if that is clearly different."""
    if not len(missed):
        return 0.0
    age = age_days - age_days.min()
    rows = np.array([log_odds, missed, age, np.ones(len(age)) if weights is None else weights])
    level, variance = _shift(*rows)
    latest, latest_variance = _shift(*rows[:, age < LATELY_DAYS])
    if (step := latest - level) ** 2 > UNUSUAL**2 * (latest_variance + STRAY**2):
        level += step - latest_variance / step
    return level**3 / (level**2 + variance + NEGLIGIBLE**2)


def _shift(log_odds: Vector, missed: Vector, age: Vector, weights: Vector) -> tuple[float, float]:
    """With its variance. A day's visits share a fate, so a busy day counts for only so much."""
    ages, day = np.unique(age, return_inverse=True)
    level, counts = 0.0, np.ones(len(ages))
    # The first few days, however striking, can move the level only so far.
    spread = min(1, STRAY * len(ages))
    for turn in range(12):  # Newton's method.
        risk = probability(log_odds + level)
        each = worth(weights, risk * (1 - risk))
        information = np.bincount(day, each * risk * (1 - risk))
        surplus = np.bincount(day, each * (missed - risk))
        inflation = 1 + information * STRAY**2
        if turn == 6 and len(ages) > 2:
            # One freak day, as in a strike or a storm, says nothing about the next.
            chance = np.bincount(day, each**2 * risk * (1 - risk))
            strays = np.abs(surplus) / np.sqrt(chance + (information * STRAY) ** 2)
            counts[strays.argmax()] = strays.max() < UNUSUAL
        say = counts * 0.5 ** (ages / HALF_LIFE_DAYS) / inflation
        precision = say @ information + spread**-2
        level += float(np.clip((say @ surplus - level / spread**2) / precision, -1, 1))
    return level, float(1 / precision)


def risks_night_by_night(history: History, visits: pl.DataFrame, log_odds: Vector) -> Vector:
    """The risks that one model would have given, each `moment` allowing for the drift so far."""
    scored = visits.select("appointment", "moment").with_columns(log_odds=log_odds)
    # Narrowed once, so that each night looks only at the visits that this model scored.
    own = history.narrowed_to(visits["appointment"])
    moments = visits["moment"].unique()
    drifts = [measure_drift(scored, own, moment) for moment in moments]
    drift = visits["moment"].replace_strict(moments, drifts, return_dtype=pl.Float64)
    return probability(log_odds + drift.to_numpy())
