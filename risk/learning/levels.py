"""Lets a specialty or a clinic depart from the system's model, as far as its own visits justify.

Each fit corrects its parent's log-odds under a tight prior, so a small clinic stays close to its
specialty, and a clinic that training never saw simply uses the system's model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from risk.calibration import levelled
from risk.estimators import LocalFit, Predictor
from risk.estimators.inputs import TrainingSet
from risk.estimators.logistic import SplineLogistic
from risk.evidence.metrics import clearly_better, log_losses
from risk.learning.examples import Examples
from risk.regression import Vector

SPECIALTY, CLINIC = "specialty", "clinic"
SPREADS = (0.04, 0.12)
KNOTS = (0.02, 0.3, 0.7, 0.98)
FEWEST_VISITS = 300


@dataclass(frozen=True)
class Levels:
    # Clinics that are not here use the system's model.
    by_clinic: Mapping[str, str] = field(default_factory=dict)
    spread: float = SPREADS[0]


@dataclass(frozen=True)
class Trial:
    """The system's log-odds for the visits it was fitted on, and for later ones."""

    earlier: Examples
    on_earlier: Vector
    later: Examples
    on_later: Vector


def fit_levels(levels: Levels, system: Predictor, examples: Examples) -> list[LocalFit]:
    if not levels.by_clinic:
        return []
    fits = _fit(levels, examples, system.uncalibrated(examples.features))
    return [*fits[SPECIALTY], *fits[CLINIC]]


def choose_levels(trials: Sequence[Trial]) -> tuple[Levels, list[Vector]]:
    """Each clinic's level, and the later visits' log-odds with those levels."""
    clinics = pl.concat(trial.later.features["clinic"] for trial in trials).to_numpy()
    missed = np.concatenate([trial.later.missed for trial in trials])
    weights = np.concatenate([trial.later.weights for trial in trials])
    chosen = np.concatenate([trial.on_later for trial in trials])
    by_clinic: dict[str, str] = {}
    spread = SPREADS[0]
    if len(set(clinics)) > 1:
        tried = {
            each: _try(trials, Levels(dict.fromkeys(clinics, CLINIC), each)) for each in SPREADS
        }
        spread = min(tried, key=lambda each: log_losses(tried[each][CLINIC], missed) @ weights)
        for clinic in sorted(set(clinics)):
            rows = clinics == clinic
            for level, log_odds in tried[spread].items():
                ours, theirs = (log_losses(each[rows], missed[rows]) for each in (log_odds, chosen))
                if clearly_better(ours, theirs, weights[rows]):
                    by_clinic[clinic], chosen[rows] = level, log_odds[rows]
    cuts = np.cumsum([len(trial.later) for trial in trials])[:-1]
    return Levels(by_clinic, spread), np.split(chosen, cuts)


def _try(trials: Sequence[Trial], levels: Levels) -> dict[str, Vector]:
    specialty, clinic = [], []
    for trial in trials:
        fits = _fit(levels, trial.earlier, trial.on_earlier)
        specialty.append(trial.on_later + _corrections(fits[SPECIALTY], trial.later))
        clinic.append(specialty[-1] + _corrections(fits[CLINIC], trial.later))
    return {SPECIALTY: np.concatenate(specialty), CLINIC: np.concatenate(clinic)}


def _corrections(fits: list[LocalFit], examples: Examples) -> Vector:
    return Predictor(members=[], local_fits=fits).uncalibrated(examples.features)


def _fit(levels: Levels, examples: Examples, system: Vector) -> dict[str, list[LocalFit]]:
    offset = levelled(system + examples.period_log_odds, examples.missed, examples.weights)
    groups = examples.features.select(CLINIC, SPECIALTY).with_row_index()
    fits: dict[str, list[LocalFit]] = {SPECIALTY: [], CLINIC: []}

    def fit(level: str, rows: np.ndarray, users: list[str]) -> None:
        if users and FEWEST_VISITS <= len(rows) < len(examples):
            some = examples[rows]
            training = TrainingSet.of(some.features, some.missed, offset[rows], some.weights)
            correction = SplineLogistic.fit(training, levels.spread, KNOTS)
            offset[rows] += correction.log_odds(some.features)
            fits[level].append(LocalFit(clinics=users, correction=correction))

    for group in groups.drop_nulls(SPECIALTY).partition_by(SPECIALTY):
        if len(clinics := group[CLINIC].unique().sort()) > 1:
            users = [clinic for clinic in clinics if clinic in levels.by_clinic]
            fit(SPECIALTY, group["index"].to_numpy(), users)
    for group in groups.partition_by(CLINIC):
        if levels.by_clinic.get(clinic := group[CLINIC][0]) == CLINIC:
            fit(CLINIC, group["index"].to_numpy(), [clinic])
    return fits
