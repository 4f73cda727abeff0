"""What a careful data scientist would do, from screening the columns to the final fit."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import polars as pl

from risk.calibration import Calibration, level_shift
from risk.drift import level_of
from risk.estimators import Predictor
from risk.evidence.fairness import with_groups
from risk.learning.cancellations import fit_late_cancellation
from risk.learning.examples import Examples
from risk.learning.gate import Check, judge, slope_check
from risk.learning.leaks import find_leaks
from risk.learning.recipes import Recipe
from risk.learning.selection import Selection, calibrate, select_recipe
from risk.learning.thinning import enough_for_a_level, well_seen, with_mix
from risk.weights import effective_count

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


def build_model(
    examples: Examples, champion: Champion | None, upcoming: pl.DataFrame | None = None
) -> Build:
    """`upcoming` has the features of visits that have not happened yet, for the leak screen."""
    cut = _where_to_hold_back(examples)
    rows = with_groups(examples[cut:])
    leaks = find_leaks(examples, upcoming)
    examples = with_mix(examples.without(leaks), known=cut)
    earlier, held_back = examples[:cut], examples[cut:]

    telling = well_seen(earlier)
    selection = select_recipe(telling if _is_enough(telling) else earlier)
    trial = _fit(selection.recipe, earlier, calibrate(selection.slices))
    log_odds = trial.log_odds(held_back.features)
    slope, calibration, warnings = _check_calibration(selection, trial, held_back)
    rivals = {"the smoothed miss rate": (Predictor(), 0)}
    if champion:
        unseen = int(held_back.visits["day"].search_sorted(champion.last_day, "right"))
        if held_back[unseen:].rarer_outcome >= FEWEST_OF_EACH_TO_JUDGE:
            rivals = {"the model in use": (champion.predictor, unseen), **rivals}
        else:
            warnings.append(
                "It was not compared with the model in use, which has seen nearly every visit."
            )
    if len(well_seen(held_back)) < len(held_back) / 2:
        warnings.append(
            "Over a third of recent visits were listed for a call, so little shows whether its "
            "high risks are right. A standing hold-out would."
        )
    checks = [slope]
    for name, (rival, first) in rivals.items():
        theirs = rival.log_odds(held_back.features[first:])
        checks += judge(rows[first:], log_odds[first:], theirs, name)

    predictor = _fit(selection.recipe, examples, calibration)
    predictor = predictor.model_copy(update={"late_cancellation": fit_late_cancellation(examples)})
    about = _describe(examples, selection, predictor, warnings) | {
        "leaks": leaks,
        "checks": list(map(asdict, checks)),
        "judged_from": str(held_back.visits["day"][0]),
        "judged_against": list(rivals),
    }
    return Build(predictor, selection, earlier, held_back, trial, checks, about)


def _is_enough(examples: Examples) -> bool:
    return len(examples) >= FEWEST_VISITS and examples.rarer_outcome >= FEWEST_OF_EACH


def _where_to_hold_back(examples: Examples) -> int:
    if not _is_enough(examples):
        raise TooLittleData(
            f"Training needs {FEWEST_VISITS:,} past visits that were booked ahead, with "
            f"{FEWEST_OF_EACH} missed and {FEWEST_OF_EACH} kept. There are {len(examples):,}, "
            f"with {examples.missed.sum():,.0f} missed."
        )
    cut = examples.first_of_day_at(1 - HELD_BACK)
    if min(examples[:cut].rarer_outcome, examples[cut:].rarer_outcome) < FEWEST_OF_EACH_TO_JUDGE:
        raise TooLittleData("Training needs missed and kept visits on both earlier and later days.")
    return cut


def _check_calibration(
    selection: Selection, trial: Predictor, held_back: Examples
) -> tuple[Check, Calibration, list[str]]:
    """If the older slices' slope no longer holds, the newest visits get one try to supply it."""
    raw = trial.uncalibrated(held_back.features)
    check = slope_check(held_back.visits, trial.calibration.apply(raw))
    if check.passed:
        return check, calibrate([*selection.slices, (held_back, raw)]), []
    half, missed = len(held_back) // 2, held_back.missed
    recent = Calibration.fit(raw[:half], missed[:half], held_back.weights[:half])
    check = slope_check(held_back.visits[half:], recent.apply(raw[half:]))
    warning = "Its calibration has changed lately, so only the latest visits were used to set it."
    return check, calibrate([(held_back, raw)]), [warning]


def _fit(recipe: Recipe, examples: Examples, calibration: Calibration) -> Predictor:
    """Its level is that of the last four weeks, or of the last week if that clearly differs."""
    predictor, latest = recipe.fit(examples), enough_for_a_level(examples)
    raw, day = predictor.uncalibrated(latest.features), latest.visits["day"].cast(pl.Float64)
    missed, weights = latest.missed, latest.weights
    for _ in range(2):  # The first pass can start far from the level, and its prior holds it back.
        calibration = calibration.shifted(level_shift(calibration.apply(raw), missed, weights))
    calibration = calibration.shifted(
        level_of(calibration.apply(raw), missed, -day.to_numpy(), weights)
    )
    return predictor.model_copy(update={"calibration": calibration})


def _describe(
    examples: Examples, selection: Selection, predictor: Predictor, warnings: list[str]
) -> dict[str, Any]:
    misses = int(examples.missed.sum())
    inputs = list(Predictor(members=predictor.members).contributions(examples.features[:1]))
    telling = examples.visits.select(effective_count(pl.col("missed"))).item()
    if telling < MISSES_PER_INPUT * len(inputs):
        warnings.append(
            f"There are only {telling:,} misses for {len(inputs)} inputs. With fewer than "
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
