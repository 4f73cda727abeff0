"""How well the estimate at the cut-off finds a known effect, on simulated lists.

python -m benchmarks.cut_off [--trials 500]
"""

import argparse
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.special import expit

from interventions.pilots.cut_off.chances import chances
from interventions.pilots.cut_off.estimating import fit
from interventions.queues import Queue, Reason

# ruff: noqa: T201

NIGHTS_AHEAD = 3


@dataclass(frozen=True)
class Nights:
    """Each visit is scored on three nights. Whoever is listed is reached, and competes no more."""

    # What being listed adds to the chance of a miss.
    effect: float = 0
    days: int = 120
    visits_a_day: int = 200
    share_called: float = 0.15

    def chances(self, rng: Generator) -> pl.DataFrame:
        count = self.days * self.visits_a_day
        person = rng.integers(count // 3, size=count)
        log_odds = rng.normal(-2, 0.6, count // 3)[person] + rng.normal(0, 0.6, count)
        visits = pl.DataFrame({"person": person, "log_odds": log_odds}).with_columns(
            appointment=pl.int_range(count), day=pl.int_range(count) // self.visits_a_day
        )
        decisions = self._decide(visits, rng)
        listings = decisions.filter(queue=Queue.OUTREACH.value).select(
            "appointment", first_listed="night"
        )
        listed = visits["appointment"].is_in(listings["appointment"].implode()).to_numpy()
        # The score lacks something about each patient, so a patient's visits go the same way.
        hidden = rng.normal(0, 0.4, count // 3)[person]
        chance = 0.08 + 0.8 * expit(log_odds + hidden) + self.effect * listed
        visits = visits.with_columns(
            missed=rng.random(count) < chance,
            booked_on=pl.col("day") - pl.Series(rng.integers(4, 60, count)),
            baseline=expit(log_odds + rng.normal(0, 0.5, count)),
            baseline_visits=rng.poisson(5, count),
        )
        found = chances(decisions, listings).join(visits.drop("person"), "appointment")
        return found.cast(dict.fromkeys(["day", "night", "booked_on"], pl.Date))

    def _decide(self, visits: pl.DataFrame, rng: Generator) -> pl.DataFrame:
        person, log_odds = visits["person"].to_numpy(), visits["log_odds"].to_numpy()
        is_waiting, nights = np.ones(len(visits), bool), []
        for night in range(self.days - NIGHTS_AHEAD):
            window = np.arange(NIGHTS_AHEAD * self.visits_a_day) + (night + 1) * self.visits_a_day
            due = window[is_waiting[window]]
            risk = expit(log_odds[due] + rng.normal(0, 0.1, len(due)))
            room = round(self.share_called * self.visits_a_day * rng.uniform(0.7, 1.3))
            is_listed = np.isin(person[due], person[due[np.argsort(-risk)[:room]]])
            is_waiting[due[is_listed]] = False
            nights.append((np.full(len(due), night), due, person[due], risk, is_listed))
        columns = [np.concatenate(column) for column in zip(*nights, strict=True)]
        listed = pl.when("is_listed")
        return pl.DataFrame(
            columns, ["night", "appointment", "person", "risk", "is_listed"]
        ).with_columns(
            run="night",
            queue=listed.then(pl.lit(Queue.OUTREACH.value)).otherwise(pl.lit(Queue.STANDARD.value)),
            reason=listed.then(pl.lit(Reason.AT_RISK.value)).otherwise(
                pl.lit(Reason.OVER_CAPACITY.value)
            ),
        )


def coverage(nights: Nights, count: int) -> tuple[float, float]:
    """The share of intervals that cover the effect, and the mean error of the estimates."""
    fits = (fit(nights.chances(np.random.default_rng(seed))) for seed in range(count))
    effects = [each.effect for each in fits if each.effect]
    covered = sum(each.covers(nights.effect) for each in effects) / count
    return covered, float(np.mean([each.value for each in effects])) - nights.effect


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    count = parser.parse_args().trials
    for effect in -0.08, 0:
        covered, bias = coverage(Nights(effect), count)
        print(f"An effect of {effect:+.0%}: covered {covered:.1%}, mean error {bias:+.2%}")


if __name__ == "__main__":
    main()
