"""Predicts benefit as a visit's risk times the share of such misses that a call prevents.

The share starts the same for everyone, which is ranking by risk. An input moves it only as far as
it earns against a penalty. This is an R-learner: the arm is centred on its known chance, so that
nothing which merely predicts a miss can pass for an effect of calling.
"""

from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from risk.estimators.inputs import Input, as_matrix, choose_inputs
from risk.estimators.logistic import Basis, Curve
from risk.regression import Vector
from risk.uplift.trials import Trial

KNOTS = (0.01, 1 / 3, 2 / 3, 0.99)
FOLDS = 5
# From the penalty that leaves every input out, down to a tenth of it.
PENALTIES = np.geomspace(1, 0.1, 12)
# Mostly a lasso, as few inputs matter. The rest shares an effect among inputs that go together.
LASSO_PART = 0.9


class Uplift(BaseModel, frozen=True, allow_inf_nan=False):
    """Its JSON is the stored form of a benefit model."""

    format: Literal[1] = 1
    # The share of misses prevented for an average visit, and how each input moves that.
    share: float
    effects: list[tuple[Input, Curve]] = []

    @classmethod
    def fit(cls, trial: Trial) -> Self:
        known = trial.features.with_columns(trial.visits["risk"])
        inputs = choose_inputs(known)
        columns = zip(inputs, as_matrix(inputs, known).T, strict=True)
        bases = [Basis(each, values, KNOTS) for each, values in columns]
        terms = np.vstack([np.empty((0, len(trial))), *(basis.columns() for basis in bases)]).T
        means = terms.mean(axis=0)

        plain, missed = plain_terms(trial), trial.column("missed")
        varying = (terms - means) * plain[:, -1:]
        weights = _penalised(_left_by(plain, varying), _left_by(plain, missed), trial)
        share = np.linalg.lstsq(plain, missed - varying @ weights)[0][-1]

        edges = np.cumsum([basis.width for basis in bases])
        parts = zip(inputs, bases, np.split(weights, edges), np.split(means, edges), strict=False)
        effects = [(each, basis.curve(w, mean)) for each, basis, w, mean in parts if w.any()]
        return cls(share=share, effects=effects)

    def benefit(self, risk: pl.Series, features: pl.DataFrame) -> Vector:
        """How far a place on the list lowers the chance of a miss. It may be negative."""
        moves = self._moves(risk, features).values()
        return np.asarray(risk.to_numpy() * np.clip(self.share + sum(moves), -1, 1))

    def influences(self, trial: Trial) -> dict[str, Vector]:
        """By input, how far it moves each visit's benefit."""
        moves = self._moves(trial.visits["risk"], trial.features)
        return {name: move * trial.column("risk") for name, move in moves.items()}

    def _moves(self, risk: pl.Series, features: pl.DataFrame) -> dict[str, Vector]:
        known = features.with_columns(risk=risk)
        matrix = as_matrix([each for each, _curve in self.effects], known)
        columns = zip(self.effects, matrix.T, strict=True)
        return {each.name: curve.at(values) for (each, curve), values in columns}


def plain_terms(trial: Trial, called: Vector | float | None = None) -> Vector:
    """Explain misses by risk and arm alone. The last one's weight is the share prevented."""
    risk, chance = trial.column("risk"), trial.column("chance")
    arm = trial.column("called") if called is None else called
    return np.column_stack([np.ones_like(risk), risk, chance * risk, (chance - arm) * risk])


def _left_by(terms: Vector, values: Vector) -> Vector:
    return np.asarray(values - terms @ np.linalg.lstsq(terms, values)[0])


def _penalised(terms: Vector, missed: Vector, trial: Trial) -> Vector:
    """The penalty is chosen by cross-validation, with each patient's visits in one fold."""
    # Loaded on first use, because it takes a second and the night has no need of it.
    from sklearn.linear_model import ElasticNetCV
    from sklearn.model_selection import PredefinedSplit

    strongest = np.abs(missed @ terms).max(initial=0) / len(missed) / LASSO_PART
    if strongest < 1e-12:
        return np.zeros(terms.shape[1])
    net = ElasticNetCV(
        alphas=1.001 * strongest * PENALTIES,
        l1_ratio=LASSO_PART,
        cv=PredefinedSplit(trial.lots("fold", FOLDS).to_numpy()),
        fit_intercept=False,
    )
    return np.asarray(net.fit(terms, missed).coef_)
