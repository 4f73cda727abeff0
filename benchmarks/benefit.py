"""How often ranking by benefit wins, rightly and wrongly: python -m benchmarks.benefit"""

# ruff: noqa: T201
from argparse import ArgumentParser
from pathlib import Path

import polars as pl

from benchmarks.uplift_trials import EFFECTS, hillstrom, made_up
from risk.uplift.comparison import Comparison, judge
from risk.uplift.learner import Uplift
from risk.uplift.trials import Trial
from risk.uplift.verdict import wins

# The effect, one control in how many, and the patients at each look.
CASES = [
    ("no effect", 2, (2000, 3000, 4500)),
    ("the same for all", 2, (2000, 3000, 4500)),
    ("the same for all", 10, (4000,)),
    ("a third of the risk", 2, (2000, 3000, 4500)),
    *(
        (effect, 2, (patients,))
        for effect in ("only half gain", "half gain three times as much")
        for patients in (2000, 5000, 10_000)
    ),
]


def judged(trial: Trial) -> pl.DataFrame:
    learning, held_out = trial.halves()
    return judge(Uplift.fit(learning), learning, held_out)


def try_case(effect: str, one_control_in: int, looks: tuple[int, ...], seed: int) -> dict:
    whole = made_up(EFFECTS[effect], looks[-1], seed, one_control_in)
    rows = [judged(whole.where(pl.col("person") < patients)) for patients in looks]
    comparisons = [Comparison.of(each) for each in rows]
    won = [wins(each, look) for look, each in enumerate(comparisons, start=1)]
    found = comparisons[0].over_random
    truth = Comparison.of(rows[0].with_columns(prevented="truth")).over_random.value
    return {"first": won[0], "any": any(won), "covered": found.low <= truth <= found.high}


def report_simulated(trials: int) -> None:
    for number, (effect, one_control_in, looks) in enumerate(CASES):
        seeds = range(number * trials, (number + 1) * trials)
        results = pl.DataFrame([try_case(effect, one_control_in, looks, seed) for seed in seeds])
        first, ever, covered = results.mean().row(0)
        later = f", {ever:.1%} at any of {len(looks)} looks" if looks[1:] else ""
        print(
            f"{effect}, {looks[0]:,} patients, 1 control in {one_control_in}: "
            f"won {first:.1%}{later}; the interval against random covered {covered:.1%}",
            flush=True,
        )


def report_hillstrom(folder: Path) -> None:
    rows = judged(hillstrom(folder))
    found = Comparison.of(rows)
    print(f"Hillstrom, {len(rows):,} held out. Extra visits for each 100 e-mails, sent to half:")
    gains = {"benefit over risk": found.over_risk, "benefit over random": found.over_random}
    for name, each in (found.prevented | gains).items():
        print(f"  {name}: {each.value:.2f} ({each.low:.2f} to {each.high:.2f})")
    print("  Wins:", wins(found, look=1))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="simulated, for each case")
    parser.add_argument("--data", type=Path, help="the folder with trial-hillstrom.csv.gz")
    options = parser.parse_args()
    if options.data:
        report_hillstrom(options.data)
    if options.trials:
        report_simulated(options.trials)
