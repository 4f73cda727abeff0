"""Makes up for the labels that calling takes away, which are mostly those of high-risk visits.

Where nothing was listed, each of these changes nothing.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from risk.estimators.inputs import TrainingSet
from risk.estimators.logistic import SplineLogistic
from risk.learning.examples import Examples
from risk.learning.periods import PERIOD, period_rates
from risk.weights import WEIGHT

# Below this share of visits, with controls counted for those that they stand for, what is left
# can't tell a good model from a poor one.
ENOUGH_SEEN = 2 / 3
MIX_SPREAD = 0.1


def with_mix(examples: Examples, known: int) -> Examples:
    """Gives each visit a rough log-odds as its `mix`, learned from the first so many.

    The miss rate of unlisted visits falls when calls begin, because the risky ones have gone.
    Taken for a change in the times, that would flatten every effect that made them risky.
    """
    if not examples.listed:
        return examples
    some = examples[:known]
    level = np.full(known, period_rates(some.visits).mean())
    rows = TrainingSet.of(some.features, some.missed, level, some.weights)
    first = SplineLogistic.fit(rows, MIX_SPREAD)
    rough = SplineLogistic.fit(
        replace(rows, offset=_mixed(some, first).period_log_odds), MIX_SPREAD
    )
    late = examples.booked_late
    return replace(_mixed(examples, rough), booked_late=_mixed(late, rough) if late else None)


def _mixed(examples: Examples, rough: SplineLogistic) -> Examples:
    return replace(
        examples, visits=examples.visits.with_columns(mix=rough.log_odds(examples.features))
    )


def well_seen(examples: Examples) -> Examples:
    """Those of the periods in which most visits were left to themselves, or stood for."""
    if not (listed := examples.listed):
        return examples
    first, last = examples.visits["day"][[0, -1]]
    days = listed.visits.select("day").filter(pl.col("day").is_between(first, last))
    scored = pl.concat([examples.visits.select("day", seen=WEIGHT), days], how="diagonal")
    share = pl.col("seen").sum().over(PERIOD) / pl.len().over(PERIOD)
    is_well_seen = scored.select(share >= ENOUGH_SEEN).to_series()[: len(examples)]
    return examples[is_well_seen.arg_true().to_numpy()]


def enough_for_a_level(examples: Examples) -> Examples:
    """The latest period, and as many days before it as make up for its listed misses."""
    latest, days = examples.latest_period, examples.visits["day"]
    if not (listed := examples.listed):
        return latest
    lost = listed.visits.filter(pl.col("day") >= latest.visits["day"][0])["missed"].sum()
    if not lost:
        return latest
    misses = WEIGHT * pl.col("missed")
    since = misses.cum_sum(reverse=True) ** 2 / (misses**2).cum_sum(reverse=True)
    enough = examples.visits.filter(since.fill_nan(0) >= latest.missed.sum() + lost)
    first = min(enough["day"][-1], latest.visits["day"][0]) if len(enough) else days[0]
    return examples[int(days.search_sorted(first, "left")) :]
