"""What a careful data scientist would do, from screening the columns to the final fit."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from risk.calibration import Calibration
from risk.estimators import Predictor
from risk.evidence.fairness import with_groups
from risk.learning.cancellations import fit_late_cancellation
from risk.learning.examples import Examples
from risk.learning.gate import Check, judge
from risk.learning.leaks import find_leaks
from risk.learning.recipes import Recipe
from risk.learning.selection import Selection, calibrate, select_recipe

HELD_BACK = 0.15
FEWEST_VISITS = 1000
FEWEST_OF_EACH = 100
FEWEST_OF_EACH_TO_JUDGE = 15
# The usual rule of thumb for how many events a model needs.
MISSES_PER_INPUT = 20


class TooLittleData(Exception):
    pass


@dataclass(frozen=True)
class Champion:
    predictor: Predictor
    last_day: date


@dataclass(frozen=True)
class Build:
    """`trial` was fitted on `earlier` and judged on `held_back`. `predictor` learned from both."""

    predictor: Predictor
    selection: Selection
    earlier: Examples
    held_back: Examples
    trial: Predictor
    checks: list[Check]
    about: dict[str, Any]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def as_champion(self) -> Champion:
        return Champion(self.predictor, self.held_back.visits["day"][-1])


def build_model(examples: Examples, champion: Champion | None) -> Build:
    cut = _where_to_hold_back(examples, champion)
    leaks = find_leaks(examples)
    examples = examples.without(leaks)
    earlier, held_back = examples[:cut], examples[cut:]

    selection = select_recipe(earlier)
    trial = _fit(selection.recipe, earlier, calibrate(selection.slices))
    rivals = {"the smoothed miss rate": Predictor().log_odds(held_back.features)}
    if champion and champion.last_day < held_back.visits["day"][0]:
        rivals = {"the model in use": champion.predictor.log_odds(held_back.features), **rivals}
    checks = judge(with_groups(held_back), trial.log_odds(held_back.features), rivals)

    slices = [*selection.slices, (held_back, trial.uncalibrated(held_back.features))]
    predictor = _fit(selection.recipe, examples, calibrate(slices))
    predictor = predictor.model_copy(update={"late_cancellation": fit_late_cancellation(examples)})
    about = _describe(examples, selection, predictor) | {
        "leaks": leaks,
        "checks": list(map(asdict, checks)),
        "judged_from": str(held_back.visits["day"][0]),
        "judged_against": list(rivals),
    }
    return Build(predictor, selection, earlier, held_back, trial, checks, about)


def _where_to_hold_back(examples: Examples, champion: Champion | None) -> int:
    if len(examples) < FEWEST_VISITS or examples.rarer_outcome < FEWEST_OF_EACH:
        raise TooLittleData(
            f"Training needs {FEWEST_VISITS:,} past visits that were booked ahead, with "
            f"{FEWEST_OF_EACH} missed and {FEWEST_OF_EACH} kept. There are {len(examples):,}, "
            f"with {examples.missed.sum():,.0f} missed."
        )
    cuts = [examples.first_of_day_at(1 - HELD_BACK)]
    if champion:
        unseen = int(examples.visits["day"].search_sorted(champion.last_day, "right"))
        cuts.insert(0, max(unseen, cuts[0]))
    for cut in cuts:
        if (
            min(examples[:cut].rarer_outcome, examples[cut:].rarer_outcome)
            >= FEWEST_OF_EACH_TO_JUDGE
        ):
            return cut
    raise TooLittleData("Training needs missed and kept visits on both earlier and later days.")


def _fit(recipe: Recipe, examples: Examples, calibration: Calibration) -> Predictor:
    predictor, latest = recipe.fit(examples), examples.latest_period
    for _ in range(2):  # The first pass can start far from the level, and its prior holds it back.
        calibration = calibration.recentred(predictor.uncalibrated(latest.features), latest.missed)
    return predictor.model_copy(update={"calibration": calibration})


def _describe(examples: Examples, selection: Selection, predictor: Predictor) -> dict[str, Any]:
    misses, warnings = int(examples.missed.sum()), []
    inputs = list(Predictor(members=predictor.members).contributions(examples.features[:1]))
    if misses < MISSES_PER_INPUT * len(inputs):
        warnings.append(
            f"There are only {misses:,} misses for {len(inputs)} inputs. With fewer than "
            f"{MISSES_PER_INPUT} for each, expect the figures to change as more data arrives."
        )
    return {
        "kind": selection.recipe.kind,
        "settings": selection.recipe.settings,
        "visits": len(examples),
        "patients": examples.visits["patient"].n_unique(),
        "misses": misses,
        "first_day": str(examples.visits["day"][0]),
        "last_day": str(examples.visits["day"][-1]),
        "inputs": inputs,
        "levels": dict(selection.recipe.levels.by_clinic),
        "splits_cancellations": predictor.late_cancellation is not None,
        "candidates": selection.candidates,
        "warnings": warnings,
    }
