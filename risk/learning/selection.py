"""Tries each recipe on earlier visits, and keeps the one that does best on later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from risk.calibration import Calibration, levelled
from risk.estimators import Estimator
from risk.evidence.metrics import auroc, clearly_better, log_losses
from risk.learning.examples import Examples
from risk.learning.levels import Trial, choose_levels
from risk.learning.recipes import LEARNERS, MISS_RATE, Learner, Recipe, fit_all
from risk.regression import Vector

# Each slice after the first is predicted from all that came before it.
CUTS = (0.6, 0.8)
MOST_VISITS = 150_000
FEWEST_OF_EACH = 10


@dataclass(frozen=True)
class Selection:
    recipe: Recipe
    # For each later slice: its visits, and the recipe's log-odds for them before calibration.
    slices: list[tuple[Examples, Vector]]
    candidates: list[dict[str, Any]]


@dataclass(frozen=True)
class Fold:
    earlier: Examples
    later: Examples
    fitted: dict[Learner, Estimator]
    log_odds: dict[Learner, Vector]

    @classmethod
    def run(cls, earlier: Examples, later: Examples) -> "Fold":
        fitted = dict(zip(LEARNERS, fit_all(LEARNERS, earlier), strict=True))
        log_odds = {each: fitted[each].log_odds(later.features) for each in LEARNERS}
        return cls(earlier, later, fitted, log_odds)

    def on_later(self, recipe: Recipe) -> Vector:
        blended = np.mean([self.log_odds[each] for each in recipe.learners], axis=0)
        return levelled(blended, self.later.missed, self.later.weights)

    def trial(self, recipe: Recipe) -> Trial:
        on_earlier = [self.fitted[each].log_odds(self.earlier.features) for each in recipe.learners]
        return Trial(self.earlier, np.mean(on_earlier, axis=0), self.later, self.on_later(recipe))


def select_recipe(examples: Examples) -> Selection:
    examples = examples[-MOST_VISITS:]
    cuts = [*(examples.first_of_day_at(share) for share in CUTS), len(examples)]
    splits = [(examples[:first], examples[first:last]) for first, last in pairwise(cuts)]
    folds = [
        Fold.run(*pair) for pair in splits if min(p.rarer_outcome for p in pair) >= FEWEST_OF_EACH
    ]
    if not folds:
        return Selection(Recipe((MISS_RATE,)), [], [])
    missed = np.concatenate([fold.later.missed for fold in folds])
    weights = np.concatenate([fold.later.weights for fold in folds])

    def calibrated(recipe: Recipe) -> Vector:
        log_odds = np.concatenate([fold.on_later(recipe) for fold in folds])
        return Calibration.fit(log_odds, missed, weights).apply(log_odds)

    def loss_of(recipe: Recipe) -> float:
        return float(np.average(log_losses(calibrated(recipe), missed), weights=weights))

    def best_of(kind: str) -> Learner:
        same = (each for each in LEARNERS if each.kind == kind)
        return min(same, key=lambda each: loss_of(Recipe((each,))))

    logistic, forest, boosted = map(best_of, ("logistic", "forest", "lightgbm"))
    # A rule is no candidate at a site that lacks the data for it.
    usable = [each for each, fitted in folds[-1].fitted.items() if getattr(fitted, "inputs", True)]
    singles = [best_of(kind) for kind in dict.fromkeys(each.kind for each in usable)]
    blends = sorted([Recipe((logistic, boosted)), Recipe((logistic, forest, boosted))], key=loss_of)
    # Trees alone are no easier to read than a blend, and less steady, so the blends come first.
    recipes = [Recipe((each,)) for each in singles if each not in (forest, boosted)]
    recipes += [*blends, *(Recipe((each,)) for each in singles if each in (forest, boosted))]
    log_odds = [calibrated(recipe) for recipe in recipes]
    losses = [log_losses(each, missed) for each in log_odds]
    # Each has to be clearly better than the best before it.
    best = 0
    for challenger, loss in enumerate(losses):
        if clearly_better(loss, losses[best], weights):
            best = challenger
    winner = recipes[best]

    levels, by_slice = choose_levels([fold.trial(winner) for fold in folds])
    outcomes = pl.DataFrame({"missed": missed, "weight": weights})
    candidates = [
        {
            "kind": recipe.kind,
            "settings": recipe.settings,
            "auroc": outcomes.with_columns(risk=each).select(auroc()).item(),
            "log_loss": float(np.average(loss, weights=weights)),
            "chosen": recipe is winner,
        }
        for recipe, each, loss in zip(recipes, log_odds, losses, strict=True)
    ]
    slices = list(zip((fold.later for fold in folds), by_slice, strict=True))
    return Selection(Recipe(winner.learners, levels), slices, candidates)


def calibrate(slices: Sequence[tuple[Examples, Vector]]) -> Calibration:
    """The slope that predictions for later visits needed. The level is left to be set."""
    if not slices:
        return Calibration()
    parts = [(levelled(each, s.missed, s.weights), s.missed, s.weights) for s, each in slices]
    log_odds, missed, weights = np.concatenate(parts, axis=1)
    return Calibration.fit(log_odds, missed, weights)
