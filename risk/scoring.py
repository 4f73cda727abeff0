from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

import polars as pl

from risk.drift import DRIFT_DAYS, measure_drift
from risk.estimators import Predictor
from risk.labels import POLICIES, Policy
from risk.loading import load_outcomes
from risk.models import Drift, PolicyChoice, RiskModel, Score
from risk.weights import no_controls
from scheduling import bulk
from scheduling.clock import INSTANT

# Scores are made up to this long before the visit.
LONGEST_HORIZON = timedelta(days=45)
# Asked only when drift has to be measured, which is once a day.
Controls = Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class Scorer:
    """Scores as of one moment, with the model for that moment or else the smoothed miss rate."""

    moment: datetime
    is_replay: bool
    model: RiskModel | None
    policy: Policy
    drift: float

    @classmethod
    def at(
        cls, moment: datetime, day: date, is_replay: bool, controls: Controls = no_controls
    ) -> Self:
        if not (model := RiskModel.objects.in_use_at(moment)):
            return cls(moment, is_replay, None, PolicyChoice.in_force(), drift=0)
        drift = (
            _measure(model, moment, controls)
            if is_replay
            else _shared_drift(model, moment, day, controls)
        )
        return cls(moment, is_replay, model, POLICIES[model.policy], drift)

    @classmethod
    def as_last_used(cls, moment: datetime) -> Self:
        """With the drift that the latest night measured, so that nothing is measured or stored."""
        if not (model := RiskModel.objects.in_use_at(moment)):
            return cls(moment, False, None, PolicyChoice.in_force(), drift=0)
        latest = Drift.objects.filter(model=model).order_by("day").last()
        return cls(moment, False, model, POLICIES[model.policy], latest.log_odds if latest else 0)

    def risks(self, features: pl.DataFrame) -> pl.DataFrame:
        predictor = self.model.predictor if self.model else Predictor()
        risk, share = predictor.risk(features, self.drift), predictor.share_cancelling(features)
        cancelling = pl.lit(None, pl.Float64) if share is None else pl.Series(risk * share)
        return pl.DataFrame({"risk": risk}).with_columns(late_cancellation_risk=cancelling)

    def save(self, scores: pl.DataFrame, features: pl.DataFrame) -> pl.Series:
        """Stores each `appointment`'s `risk` and baseline with its features. Returns the ids."""
        rows = scores.select(
            *("risk", "late_cancellation_risk", "baseline", "baseline_visits"),
            appointment_id="appointment",
            scored_at=pl.lit(self.moment, INSTANT),
            is_replay=self.is_replay,
            model_id=pl.lit(self.model.pk if self.model else None, pl.Int64),
            drift=pl.lit(self.drift, pl.Float64),
            features=features.to_struct().struct.json_encode(),
        )
        return bulk.insert(Score, rows)


def _shared_drift(model: RiskModel, moment: datetime, day: date, controls: Controls) -> float:
    if measured := Drift.objects.filter(model=model, day=day).first():
        return measured.log_odds
    defaults = {"log_odds": _measure(model, moment, controls)}
    return Drift.objects.get_or_create(defaults, model=model, day=day)[0].log_odds


def _measure(model: RiskModel, moment: datetime, controls: Controls) -> float:
    since = moment - timedelta(days=DRIFT_DAYS + 1)
    recent = Score.objects.filter(
        model=model,
        is_replay=False,
        scored_at__range=(since - LONGEST_HORIZON, moment),
        appointment__day__gte=since.date(),
    )
    scores = bulk.read(recent, "appointment", "scored_at", "risk", "drift")
    if scores.is_empty():
        return 0
    risk = pl.col("risk")
    scored = scores.sort("scored_at").unique("appointment", keep="last")
    scored = scored.select("appointment", log_odds=(risk / (1 - risk)).log() - pl.col("drift"))
    history = load_outcomes(POLICIES[model.policy], scored["appointment"])
    return measure_drift(scored, history.with_controls(controls()), moment)
