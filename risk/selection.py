"""Fits each kind of model on earlier visits and keeps the one that does best on later visits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from risk.calibration import Calibration, Vector
from risk.estimators import Estimator, Predictor
from risk.estimators.boosted import BoostedTrees
from risk.estimators.inputs import as_matrix, choose_inputs
from risk.estimators.logistic import SplineLogistic
from risk.estimators.rule import MissRate
from risk.examples import Examples
from risk.metrics import TOP_TENTH, log_losses, ranking_figures

LATER_SHARE = 0.2
FEWEST_VISITS = 1000
FEWEST_OF_EACH = 100
FEWEST_OF_EACH_PER_SLICE = 15
PENALTY = 100.0


class TooLittleData(Exception):
    pass


@dataclass(frozen=True)
class Selection:
    predictor: Predictor
    evidence: dict[str, Any]


def select_model(examples: Examples) -> Selection:
    earlier, later = _split(examples)
    missed = _missed(later)
    candidates = [_calibrated(estimator, later) for estimator in _candidates(earlier, later)]
    risks = [candidate.risk(later.features) for candidate in candidates]
    losses = [log_losses(risk, missed) for risk in risks]

    # The candidates come simplest first, and a more complex one has to be clearly better.
    best = 0
    for challenger in range(1, len(candidates)):
        gain = losses[best] - losses[challenger]
        if gain.mean() > gain.std() / np.sqrt(len(gain)):
            best = challenger

    estimator = _refit(candidates[best].estimator, examples)
    calibration = candidates[best].calibration.recentred(estimator.log_odds(later.features), missed)
    comparison = [
        {
            "kind": candidate.estimator.kind,
            "log_loss": float(loss.mean()),
            **ranking_figures(later.visits.with_columns(risk=risk), "risk", TOP_TENTH),
        }
        for candidate, risk, loss in zip(candidates, risks, losses, strict=True)
    ]
    evidence = {
        "visits": len(examples),
        "misses": int(examples.visits["missed"].sum()),
        "first_day": str(examples.visits["day"][0]),
        "last_day": str(examples.visits["day"][-1]),
        "compared_from": str(later.visits["day"][0]),
        "compared_on": len(later),
        "candidates": comparison,
    }
    return Selection(Predictor(estimator=estimator, calibration=calibration), evidence)


def _split(examples: Examples) -> tuple[Examples, Examples]:
    if len(examples) < FEWEST_VISITS or _rarer_outcome(examples) < FEWEST_OF_EACH:
        raise TooLittleData(
            f"Training needs {FEWEST_VISITS:,} past visits that were booked ahead, with "
            f"{FEWEST_OF_EACH} missed and {FEWEST_OF_EACH} kept. There are {len(examples):,}, "
            f"with {examples.visits['missed'].sum():,} missed."
        )
    days = examples.visits["day"]
    at = days.search_sorted(days[int(len(days) * (1 - LATER_SHARE))], "left")
    slices = examples[:at], examples[at:]
    if min(map(_rarer_outcome, slices)) < FEWEST_OF_EACH_PER_SLICE:
        raise TooLittleData("Training needs missed and kept visits on both earlier and later days.")
    return slices


def _rarer_outcome(examples: Examples) -> int:
    misses = int(examples.visits["missed"].sum())
    return min(misses, len(examples) - misses)


def _missed(examples: Examples) -> Vector:
    return examples.visits["missed"].cast(pl.Float64).to_numpy()


def _candidates(earlier: Examples, later: Examples) -> list[Estimator]:
    inputs = choose_inputs(earlier.features)
    if not inputs:
        return [MissRate()]
    rows = inputs, as_matrix(inputs, earlier.features), _missed(earlier)
    return [
        MissRate(),
        SplineLogistic.fit(*rows, PENALTY),
        BoostedTrees.fit(*rows, stop_on=(as_matrix(inputs, later.features), _missed(later))),
    ]


def _calibrated(estimator: Estimator, later: Examples) -> Predictor:
    calibration = Calibration.fit(estimator.log_odds(later.features), _missed(later))
    return Predictor(estimator=estimator, calibration=calibration)


def _refit(estimator: Estimator, examples: Examples) -> Estimator:
    if isinstance(estimator, MissRate):
        return estimator
    inputs = choose_inputs(examples.features)
    rows = inputs, as_matrix(inputs, examples.features), _missed(examples)
    if isinstance(estimator, BoostedTrees):
        return BoostedTrees.fit(*rows, trees=estimator.trees)
    return SplineLogistic.fit(*rows, PENALTY)
