"""Follows the miss rate as it moves between one training and the next."""

from datetime import datetime, timedelta

import polars as pl

from risk.calibration import level_shift

DRIFT_DAYS = 28
# How far the level is expected to move, in log-odds. A few odd days move it little.
DRIFT_SPREAD = 0.1


def measure_drift(scored: pl.DataFrame, labels: pl.DataFrame, moment: datetime) -> float:
    """From each `appointment`'s undrifted `log_odds`, and `History.labels` at the moment."""
    recent = labels.filter(pl.col("day_end") > moment - timedelta(days=DRIFT_DAYS))
    rows = scored.join(recent.select("appointment", "missed"), "appointment")
    log_odds, missed = rows.select("log_odds", "missed").cast(pl.Float64).to_numpy().T
    return level_shift(log_odds, missed, DRIFT_SPREAD)
