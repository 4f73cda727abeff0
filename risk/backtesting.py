"""Replays training and scoring over past days, using at each moment only what was known then."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from risk.drift import risks_night_by_night
from risk.estimators import Predictor
from risk.features import compute_features
from risk.history import History
from risk.learning.building import Build, TooLittleData, build_model
from risk.learning.examples import (
    ABOUT_VISIT,
    Examples,
    calendar_days,
    scoring_moments,
    training_examples,
    upcoming_features,
)
from scheduling.clock import FOREVER


@dataclass(frozen=True)
class Backtest:
    # Each visit has its `risk`, and `missed` where it has a label.
    scored: Examples
    trainings: list[dict[str, Any]]
    last_build: Build | None

    @property
    def labelled(self) -> Examples:
        labelled, listed = (
            self.scored[self.scored.visits[name].is_not_null().arg_true().to_numpy()]
            for name in ("missed", "listed_at")
        )
        return replace(labelled, listed=listed)


def run_backtest(
    history: History, first: date, last: date, horizon_days: int, retrain_every: int | None
) -> Backtest:
    due = _due(history, first, last, horizon_days)
    period = (due.visits["day"] - first).dt.total_days().to_numpy() // (retrain_every or 10**6)
    risk, trainings = Predictor().risk(due.features), []
    in_use: Build | None = None
    for rows in (np.flatnonzero(period == each) for each in np.unique(period)):
        cutoff = due.visits["moment"][int(rows[0])]
        training: dict[str, Any] = {"data_until": cutoff.isoformat(), "promoted": False}
        try:
            examples = training_examples(history, cutoff, calendar_days(horizon_days))
            champion = in_use.as_champion if in_use else None
            build = build_model(examples, champion, upcoming_features(history, cutoff))
        except TooLittleData as shortfall:
            training["note"] = str(shortfall)
        else:
            training |= {**build.about, "promoted": build.passed}
            if build.passed:
                in_use, since = build, rows[0]
        trainings.append(training)
        if in_use:
            served = due[since : rows[-1] + 1]
            log_odds = in_use.predictor.log_odds(served.features)
            risk[rows] = risks_night_by_night(history, served.visits, log_odds)[rows - since]
    scored = Examples(due.visits.with_columns(risk=pl.Series(risk)), due.features)
    return Backtest(scored, trainings, in_use)


def _due(history: History, first: date, last: date, horizon_days: int) -> Examples:
    booked = history.diary.filter(pl.col("day").is_between(first, last))
    moments = scoring_moments(history, booked, calendar_days(horizon_days))
    visits = history.awaited(moments.select("appointment", "moment", asked="day").unique())
    visits = visits.filter(pl.col("day") == pl.col("asked"))
    visits = visits.unique("appointment", keep="first", maintain_order=True)
    visits = visits.sort("day", maintain_order=True)
    labels = history.labels(FOREVER).select("appointment", "missed", "weight")
    about = visits.select(ABOUT_VISIT).join(labels, "appointment", "left", maintain_order="left")
    about = about.join(history.listings, "appointment", "left", maintain_order="left")
    return Examples(about, compute_features(history, visits))
