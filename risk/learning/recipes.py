"""The ways in which a model can be made, simplest first."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from risk.estimators import Estimator, Predictor
from risk.estimators.inputs import TrainingSet
from risk.estimators.logistic import SplineLogistic
from risk.estimators.rule import MissRate
from risk.estimators.trees import Trees
from risk.learning.examples import Examples
from risk.learning.levels import Levels, fit_levels


@dataclass(frozen=True)
class Learner:
    kind: str
    settings: str
    fit: Callable[[TrainingSet], Estimator] = field(compare=False)


def _rule(kind: str, *features: str) -> Learner:
    return Learner(kind, "", lambda rows: SplineLogistic.fit(rows.only(features), spread=0.3))


def _logistic(spread: float) -> Learner:
    return Learner("logistic", f"prior {spread}", lambda rows: SplineLogistic.fit(rows, spread))


def _trees(kind: str, grow: Callable[..., Trees], trees: int, leaves: int) -> Learner:
    return Learner(kind, f"{trees} trees of {leaves}", lambda rows: grow(rows, trees, leaves))


SPREADS = (0.04, 0.1, 0.3)
MISS_RATE = Learner("miss_rate", "", lambda rows: MissRate())
LEARNERS = [
    MISS_RATE,
    _rule("lead_time", "lead_days"),
    _rule("last_miss", "missed_last", "lead_days"),
    *map(_logistic, SPREADS),
    _trees("forest", Trees.forest, 40, 64),
    _trees("lightgbm", Trees.boost, 150, 6),
    _trees("lightgbm", Trees.boost, 200, 16),
]


@dataclass(frozen=True)
class Recipe:
    learners: tuple[Learner, ...]
    levels: Levels = field(default_factory=Levels)

    @property
    def kind(self) -> str:
        return self.learners[0].kind if len(self.learners) == 1 else "blend"

    @property
    def settings(self) -> str:
        if len(self.learners) == 1:
            return self.learners[0].settings
        return " + ".join(learner.kind for learner in self.learners)

    def fit(self, examples: Examples) -> Predictor:
        """Not yet calibrated."""
        system = Predictor(members=fit_all(self.learners, examples))
        return system.model_copy(update={"local_fits": fit_levels(self.levels, system, examples)})


def fit_all(learners: Sequence[Learner], examples: Examples) -> list[Estimator]:
    rows = examples.training_set
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda each: each.fit(rows) if rows.inputs else MissRate(), learners))
