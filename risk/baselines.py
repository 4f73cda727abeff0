"""How often each patient misses when left to themselves."""

import polars as pl

from risk.features.ledger import Ledger
from risk.features.rates import booked_ahead, smoothed_rate
from risk.history import PERIOD, History

# A visit weighs 1 in its first year, 1/2 in its second and 1/4 after that: the sum of these.
FADING = {365: 0.5, 730: 0.25, None: 0.25}


def compute_baselines(
    history: History, visits: pl.DataFrame, features: pl.DataFrame
) -> pl.DataFrame:
    """Each visit's `baseline`, and the number of `baseline_visits` behind it."""
    unprompted = history.closed.filter(
        pl.col("missed").is_not_null(), booked_ahead(), ~pl.col("listed")
    )
    past = history.of_whole_person(unprompted.select("patient", "missed", "day_end", *PERIOD))
    ledger = Ledger(visits, past, ["patient"])
    counts = {days: ledger.totals(days, seen=pl.lit(1), misses=pl.col("missed")) for days in FADING}
    seen, misses = (
        pl.sum_horizontal(counts[days][name] * weight for days, weight in FADING.items())
        for name in ("seen", "misses")
    )
    return features.select(
        baseline=smoothed_rate(misses, seen, pl.col("clinic_miss_rate")),
        baseline_visits=counts[None]["seen"],
    )
