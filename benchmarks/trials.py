"""How often a pilot's intervals cover a known effect, and what they make of two real trials.

python -m benchmarks.trials [--trials 2000] [--data FOLDER]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from interventions.pilots.results.contest import Contest
from interventions.pilots.results.intervals import Comparison
from interventions.pilots.results.outcomes import MISSED

# ruff: noqa: T201

# Patients' own chances of a miss have a mean of 25%, and differ widely.
HABITS, MISS_RATE = (0.75, 2.25), 0.25


@dataclass(frozen=True)
class Trial:
    patients: int
    # What a call multiplies the chance of a miss by.
    ratio: float
    one_control_in: int = 2
    mean_visits: float = 1

    def run(self, rng: Generator) -> pl.DataFrame:
        blocks = np.tile(np.arange(self.one_control_in), (self.patients // self.one_control_in, 1))
        is_called = rng.permuted(blocks, axis=1).ravel() > 0
        chance = rng.beta(*HABITS, self.patients) * np.where(is_called, self.ratio, 1)
        person = np.repeat(
            np.arange(self.patients), rng.geometric(1 / self.mean_visits, self.patients)
        )
        return as_visits(person, is_called[person], rng.random(len(person)) < chance[person])


TRIALS = {
    "25% to 15%, 250 an arm": Trial(500, 0.6),
    "No effect, 250 an arm": Trial(500, 1),
    "25% to 15%, 40 an arm": Trial(80, 0.6),
    "25% to 15%, 1 in 10 held out of 1,000": Trial(1000, 0.6, one_control_in=10),
    "25% to 15%, 4 visits a patient": Trial(500, 0.6, mean_visits=4),
    "No effect, 4 visits a patient": Trial(500, 1, mean_visits=4),
}
# The share of calls' misses that are left, among those picked by both, the model and the rule.
CONTESTS = {"The model is better": (0.6, 0.5, 0.9), "They are as good": (0.6, 0.8, 0.8)}
PICKS = 600, 300, 260
# Each real trial's file, outcome, and who was treated and who was a control.
NO_MAIL = pl.col("segment") == "No E-Mail"
REAL_TRIALS = {
    "Hillstrom, women's e-mail": (
        "trial-hillstrom",
        "visit",
        pl.col("segment") == "Womens E-Mail",
        NO_MAIL,
    ),
    "Hillstrom, men's e-mail": (
        "trial-hillstrom",
        "visit",
        pl.col("segment") == "Mens E-Mail",
        NO_MAIL,
    ),
    "New Haven, calls": (
        "trial-new-haven-calls",
        "turnout_98",
        pl.col("phone_rand") == 1,
        pl.col("phone_rand") == 0,
    ),
}


def as_visits(person: np.ndarray, is_called: np.ndarray, missed: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "person": person,
            "arm": pl.Series(["control", "call"]).gather(is_called.astype(int)),
            "ending": pl.Series(["attended", "missed"]).gather(missed.astype(int)),
        }
    )


def share_covered(count: int, covers: Callable[[Generator], list[bool]]) -> list[float]:
    return list(np.mean([covers(np.random.default_rng(seed)) for seed in range(count)], axis=0))


def coverage(trial: Trial, count: int, clustered: bool = True) -> list[float]:
    """Of the difference and of the ratio."""

    def covers(rng: Generator) -> list[bool]:
        visits = trial.run(rng)
        if not clustered:
            visits = visits.with_columns(person=pl.int_range(pl.len()))
        arms = Comparison.of(visits, MISSED)
        truths = (arms.difference, MISS_RATE * (trial.ratio - 1)), (arms.ratio, trial.ratio)
        return [bool(estimate and estimate.covers(truth)) for estimate, truth in truths]

    return share_covered(count, covers)


def lead_coverage(ratios: tuple[float, float, float], count: int) -> float:
    prevented = [size * MISS_RATE * (1 - ratio) for size, ratio in zip(PICKS, ratios, strict=True)]
    model, rule = ((prevented[0] + prevented[own]) / (PICKS[0] + PICKS[own]) for own in (1, 2))

    def covers(rng: Generator) -> list[bool]:
        picks = (Trial(size, ratio).run(rng) for size, ratio in zip(PICKS, ratios, strict=True))
        lead = Contest(*(Comparison.of(visits, MISSED) for visits in picks)).lead()
        return [bool(lead and lead.covers(model - rule))]

    return share_covered(count, covers)[0]


def real_trial(folder: Path, name: str) -> Comparison:
    file, outcome, treated, control = REAL_TRIALS[name]
    everyone = pl.read_csv(folder / f"{file}.csv.gz", infer_schema_length=None)
    rows = everyone.with_row_index("person").filter(treated | control)
    arm = pl.when(treated).then(pl.lit("call")).otherwise(pl.lit("control"))
    return Comparison.of(rows.with_columns(arm=arm), pl.col(outcome) == 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--data", type=Path, help="The folder with the real trials' files.")
    asked = parser.parse_args()

    print(f"Coverage of 95% intervals in {asked.trials:,} trials: difference, ratio")
    for (name, trial), clustered in product(TRIALS.items(), (True, False)):
        if clustered or trial.mean_visits > 1:
            shares = ", ".join(f"{share:.1%}" for share in coverage(trial, asked.trials, clustered))
            print(f"  {name}{'' if clustered else ', ignoring clustering'}: {shares}")
    for name, ratios in CONTESTS.items():
        print(f"  The model's lead. {name}: {lead_coverage(ratios, asked.trials):.1%}")
    for name in REAL_TRIALS if asked.data else ():
        arms = real_trial(asked.data, name)
        if it := arms.difference:
            rates = f"{arms.call.share:.2%} against {arms.control.share:.2%}"
            print(f"{name}: {rates}, {it.value:+.2%} ({it.low:+.2%} to {it.high:+.2%})")


if __name__ == "__main__":
    main()
