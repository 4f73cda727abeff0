"""Follows the miss rate as it moves between one training and the next."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from risk.calibration import level_shift
from risk.history import History
from risk.regression import Vector, probability

DRIFT_DAYS = 28
# How far the level is expected to move, in log-odds. A few odd visits move it little.
DRIFT_SPREAD = 0.15


def measure_drift(scored: pl.DataFrame, history: History, moment: datetime) -> float:
    """From each `appointment`'s undrifted `log_odds`, and the labels known at the moment."""
    recent = history.labels(moment).filter(pl.col("day_end") > moment - timedelta(DRIFT_DAYS))
    rows = scored.select("appointment", "log_odds").join(
        recent.select("appointment", "missed"), "appointment"
    )
    log_odds, missed = rows.select("log_odds", "missed").cast(pl.Float64).to_numpy().T
    return level_shift(log_odds, missed, DRIFT_SPREAD)


def risks_night_by_night(history: History, visits: pl.DataFrame, log_odds: Vector) -> Vector:
    """The risks that one model would have given, each `moment` allowing for the drift so far."""
    scored = visits.select("appointment", "moment").with_columns(log_odds=log_odds)
    # Narrowed once, so that each night looks only at the visits that this model scored.
    own = history.narrowed_to(visits["appointment"])
    drifts = {moment: measure_drift(scored, own, moment) for moment in visits["moment"].unique()}
    return probability(log_odds + np.array([drifts[moment] for moment in visits["moment"]]))
