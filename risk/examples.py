"""Past visits as they looked when they would have been scored, with how they turned out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from risk.features import compute_features
from risk.history import DIARY_ORDER, History

# Takes `clinic` and `day`, and adds a row for each date on which that day is `scored_on`.
Horizons = Callable[[pl.DataFrame], pl.DataFrame]

# Older visits still feed the history features of these.
MOST_EXAMPLES = 600_000


@dataclass(frozen=True)
class Examples:
    """Two frames with the same rows, oldest day first."""

    visits: pl.DataFrame
    features: pl.DataFrame

    def __len__(self) -> int:
        return len(self.visits)

    def __getitem__(self, rows: slice) -> "Examples":
        return Examples(self.visits[rows], self.features[rows])


def calendar_days(days: int) -> Horizons:
    return lambda visits: visits.with_columns(scored_on=pl.col("day") - timedelta(days=days))


def scoring_moments(history: History, visits: pl.DataFrame, horizons: Horizons) -> pl.DataFrame:
    """Gives each visit one of its horizons, taking them in turn."""
    day = ["clinic", "day"]
    moments = (
        horizons(visits.select(day).unique())
        .join(history.clinics, "clinic")
        .sort("scored_on")
        .group_by(day)
        .agg(moments=history.clocks.day_start(pl.col("scored_on")))
    )
    turn = pl.int_range(pl.len()) % pl.col("moments").list.len()
    return (
        visits.join(moments, day)
        .sort(*DIARY_ORDER, "appointment")
        .with_columns(moment=pl.col("moments").list.get(turn))
    )


def training_examples(history: History, cutoff: datetime, horizons: Horizons) -> Examples:
    labels = history.labels(cutoff).select("appointment", "clinic", "missed", *DIARY_ORDER)
    questions = scoring_moments(history, labels, horizons).select("appointment", "moment", "missed")
    visits = history.awaited(questions).sort("day", maintain_order=True).tail(MOST_EXAMPLES)
    return Examples(visits.select("day", "patient", "missed"), compute_features(history, visits))
