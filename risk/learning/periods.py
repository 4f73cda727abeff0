"""Each four weeks' own level of misses.

Fitting on top of it stops a model from explaining a change over time by whichever features
happened to change with it.
"""

import numpy as np
import polars as pl

from risk.calibration import LEVEL_SPREAD
from risk.regression import Vector, fit_correction, log_odds_of, worth
from risk.weights import weights_of

PERIOD_DAYS = 28
PERIOD = (pl.col("day").max() - pl.col("day")).dt.total_days() // PERIOD_DAYS
# Two ways to state much the same prior: in visits, and in log-odds.
PRIOR_VISITS, SPREAD = 100, 0.3


def period_rates(visits: pl.DataFrame) -> Vector:
    """For each visit, the log-odds of its period's miss rate."""
    seen = pl.col("worth")
    missed = pl.col("missed") * seen
    prior = PRIOR_VISITS * (missed.sum() + 1) / (seen.sum() + 2)
    rate = (missed.sum().over(PERIOD) + prior) / (seen.sum().over(PERIOD) + PRIOR_VISITS)
    return log_odds_of(
        visits.with_columns(worth=worth(weights_of(visits))).select(rate).to_series()
    )


def period_levels(visits: pl.DataFrame) -> Vector:
    """The same, less what the visits' `mix` explains, where they have one."""
    if "mix" not in visits.columns:
        return period_rates(visits)
    period = visits.select(PERIOD.rank("dense")).to_series().to_numpy()
    terms = np.zeros((len(visits), period.max() + 1), np.float32)
    terms[:, 0] = terms[np.arange(len(visits)), period] = 1
    mix, missed = visits.select("mix", "missed").cast(pl.Float64).to_numpy().T
    overall = period_rates(visits).mean()
    spreads = [LEVEL_SPREAD, *[SPREAD] * period.max()]
    effects = fit_correction(overall + mix, terms, missed, spreads, weights_of(visits))
    return np.asarray(overall + effects[0] + effects[period])
