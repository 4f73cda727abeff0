"""Replays scoring over past days, using at each moment only what was known then."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import polars as pl

from risk.calibration import probability
from risk.drift import measure_drift
from risk.estimators import Predictor
from risk.examples import Horizons, calendar_days, scoring_moments, training_examples
from risk.features import compute_features
from risk.history import History
from risk.metrics import Capacity, ranking_figures, risk_figures
from risk.selection import TooLittleData, select_model
from scheduling.clock import FOREVER

# The rules that a clinic could follow without a model, by the column that ranks for each.
RULES = {"miss_rate": "smoothed_miss_rate", "lead_days": "longest_lead_time"}


@dataclass(frozen=True)
class Backtest:
    # Each scored visit with its `risk`, and `missed` where it has a label.
    visits: pl.DataFrame
    models: list[dict[str, Any]]

    @property
    def labelled(self) -> pl.DataFrame:
        return self.visits.drop_nulls("missed")

    def figures(self, capacity: Capacity) -> dict[str, Any]:
        rows = self.labelled
        return {
            "scored": len(self.visits),
            "labelled": len(rows),
            **risk_figures(rows, capacity),
            "capacity": str(capacity),
            "rules": {name: ranking_figures(rows, by, capacity) for by, name in RULES.items()},
            "models": self.models,
        }


def run_backtest(
    history: History, first: date, last: date, horizon_days: int, retrain_every: int | None
) -> Backtest:
    horizons = calendar_days(horizon_days)
    due = history.diary.filter(pl.col("day").is_between(first, last))
    questions = scoring_moments(history, due, horizons).select("appointment", "moment", asked="day")
    visits = history.awaited(questions.unique()).filter(pl.col("day") == pl.col("asked"))
    visits = visits.unique("appointment", keep="first", maintain_order=True)
    features = compute_features(history, visits)
    period = (pl.col("day") - first).dt.total_days() // (retrain_every or 10**6)
    visits = visits.select("appointment", "clinic", "day", "moment", period=period)
    visits = visits.hstack(features.select(pl.col(*RULES).fill_null(0))).with_row_index()

    scored, models = [visits.clear().with_columns(risk=0.0)], []
    for some in visits.sort("period", "index").partition_by("period"):
        predictor, about = _train(history, some["moment"][0], horizons)
        some = some.with_columns(log_odds=predictor.log_odds(features[some["index"]]))
        scored.append(_follow_drift(history, some, is_trained="note" not in about))
        models.append(about)
    labels = history.labels(FOREVER).select("appointment", "missed")
    return Backtest(pl.concat(scored).join(labels, "appointment", "left"), models)


def _train(history: History, cutoff: datetime, horizons: Horizons) -> tuple[Predictor, dict]:
    try:
        selection = select_model(training_examples(history, cutoff, horizons))
    except TooLittleData as shortfall:
        predictor, about = Predictor(), {"note": str(shortfall)}
    else:
        predictor, about = selection.predictor, selection.evidence
    return predictor, {"kind": predictor.estimator.kind, "data_until": cutoff.isoformat(), **about}


def _follow_drift(history: History, visits: pl.DataFrame, is_trained: bool) -> pl.DataFrame:
    # Narrowed once, so that each night looks only at the visits that this model scored.
    own = history.narrowed_to(visits["appointment"])
    nights = []
    for (moment,), night in visits.group_by("moment", maintain_order=True):
        drift = measure_drift(visits, own.labels(moment), moment) if is_trained else 0
        nights.append(night.with_columns(risk=probability(night["log_odds"].to_numpy() + drift)))
    return pl.concat(nights).drop("log_odds")
