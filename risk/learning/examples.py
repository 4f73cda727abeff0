"""Past visits as they looked when they would have been scored, with how they turned out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from risk.estimators.inputs import TrainingSet
from risk.features import compute_features
from risk.history import DIARY_ORDER, History
from risk.learning.days import day_effects
from risk.learning.periods import PERIOD_DAYS, period_levels, period_rates
from risk.regression import Vector
from risk.weights import rarer_outcome, weights_of

# Takes `clinic` and `day`, and adds a row for each date on which that day is `scored_on`,
# with how long `after_midnight`.
Horizons = Callable[[pl.DataFrame], pl.DataFrame]

# Older visits still feed the history features of these.
MOST_EXAMPLES = 600_000
# With more, late bookings add time and no accuracy.
MOST_TO_TOP_UP = 100_000
LABEL = ["missed", "short_notice", "weight"]
# Sex and ethnicity are here, beside the features, for the fairness audit alone.
ABOUT_VISIT = ["appointment", "patient", "clinic", "day", "moment", "sex", "ethnicity"]


@dataclass(frozen=True)
class Examples:
    """Two frames with the same rows, oldest day first."""

    visits: pl.DataFrame
    features: pl.DataFrame
    # Visits booked too late for their horizon, as they looked the day before. They help to fit a
    # model, but it is never chosen, calibrated or judged on them.
    booked_late: "Examples | None" = None
    # Visits that were listed for outreach. They show what is missing. Nothing is fitted to them.
    listed: "Examples | None" = None

    def __len__(self) -> int:
        return len(self.visits)

    def __getitem__(self, rows: slice | np.ndarray) -> "Examples":
        return replace(self, visits=self.visits[rows], features=self.features[rows])

    @property
    def missed(self) -> Vector:
        return self.visits["missed"].cast(pl.Float64).to_numpy()

    @property
    def weights(self) -> Vector:
        return weights_of(self.visits)

    @property
    def rarer_outcome(self) -> int:
        return int(self.visits.select(rarer_outcome()).item())

    @property
    def period_log_odds(self) -> Vector:
        return period_levels(self.visits)

    @property
    def training_set(self) -> TrainingSet:
        every = self._with_late_bookings()
        rates = period_rates(every.visits)
        rows = TrainingSet.of(every.features, every.missed, rates, every.weights)
        return replace(rows, offset=every.period_log_odds + day_effects(rows, every.visits["day"]))

    @property
    def features_with_listed(self) -> pl.DataFrame:
        """Of every visit that was scored on these days, as upcoming visits will be."""
        if not (listed := self.listed):
            return self.features
        days = self.visits["day"]
        theirs = listed.features.filter(listed.visits["day"].is_between(days[0], days[-1]))
        return pl.concat([self.features, theirs[self.features.columns]])

    @property
    def latest_period(self) -> "Examples":
        days = self.visits["day"]
        return self[int(days.search_sorted(days[-1] - timedelta(PERIOD_DAYS), "right")) :]

    def without(self, features: Iterable[str]) -> "Examples":
        return replace(self, features=self.features.drop(features, strict=False))

    def first_of_day_at(self, share: float) -> int:
        """Where to cut so that about this share comes before, and no day is split."""
        days = self.visits["day"]
        return int(days.search_sorted(days[int(len(days) * share)], "left"))

    def _with_late_bookings(self) -> "Examples":
        """Only those of the same days, and only the same features. The rows lose their order."""
        if not (late := self.booked_late):
            return self
        same_days = late.visits["day"].is_in(self.visits["day"].unique().implode())
        return Examples(
            pl.concat([self.visits, late.visits.filter(same_days)]),
            pl.concat([self.features, late.features.filter(same_days)[self.features.columns]]),
        )


def calendar_days(days: int) -> Horizons:
    return lambda visits: visits.with_columns(
        scored_on=pl.col("day") - timedelta(days=days), after_midnight=timedelta()
    )


def scoring_moments(history: History, visits: pl.DataFrame, horizons: Horizons) -> pl.DataFrame:
    """Gives each visit one of its horizons, taking them in turn."""
    day = ["clinic", "day"]
    moments = (
        horizons(visits.select(day).unique())
        .join(history.clinics, "clinic")
        .sort("scored_on")
        .group_by(day)
        .agg(moments=history.clocks.day_start(pl.col("scored_on")) + pl.col("after_midnight"))
    )
    turn = pl.int_range(pl.len()) % pl.col("moments").list.len()
    return (
        visits.join(moments, day)
        .sort(*DIARY_ORDER, "appointment")
        .with_columns(moment=pl.col("moments").list.get(turn))
    )


def training_examples(history: History, cutoff: datetime, horizons: Horizons) -> Examples:
    labels = history.labels(cutoff).select("appointment", "clinic", *LABEL, *DIARY_ORDER)
    questions = scoring_moments(history, labels, horizons).select("appointment", "moment", *LABEL)
    visits = history.awaited(questions).sort("day", maintain_order=True).tail(MOST_EXAMPLES)
    count = len(visits)
    if count <= MOST_TO_TOP_UP:
        unscored = questions.join(visits, "appointment", "anti")
        visits = pl.concat([visits, _on_the_eve(history, labels, unscored)])
    labelled = len(visits)
    visits = pl.concat([visits, _listed(history, cutoff, horizons)])
    every = Examples(visits.select(*ABOUT_VISIT, *LABEL), compute_features(history, visits))
    return replace(every[:count], booked_late=every[count:labelled], listed=every[labelled:])


def _listed(history: History, cutoff: datetime, horizons: Horizons) -> pl.DataFrame:
    listed = history.over(cutoff).filter("listed").with_columns(weight=1.0)
    listed = listed.select("appointment", "clinic", *LABEL, *DIARY_ORDER)
    questions = scoring_moments(history, listed, horizons).select("appointment", "moment", *LABEL)
    return history.awaited(questions).sort("day", maintain_order=True).tail(MOST_EXAMPLES)


def _on_the_eve(history: History, labels: pl.DataFrame, unscored: pl.DataFrame) -> pl.DataFrame:
    """Never earlier than first asked, which would pick out those that were then called off."""
    labels = labels.join(unscored.select("appointment", asked="moment"), "appointment")
    questions = scoring_moments(history, labels, calendar_days(1))
    later = questions.filter(pl.col("moment") > pl.col("asked"))
    return history.awaited(later.select("appointment", "moment", *LABEL)).tail(MOST_TO_TOP_UP)


def upcoming_features(history: History, cutoff: datetime) -> pl.DataFrame:
    """The coming week's visits, as they stood at the cut-off."""
    first, clinics = cutoff.date() + timedelta(days=1), history.clinics["clinic"].to_list()
    visits = history.awaited_between(clinics, first, first + timedelta(days=7), cutoff)
    return compute_features(history, visits)
