"""Trials on which to try the benefit model: made-up ones with a known truth, and a real one."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from risk.estimators.inputs import TrainingSet
from risk.estimators.logistic import SplineLogistic
from risk.regression import Vector, log_odds_of, probability
from risk.uplift.trials import Trial

INPUTS, ROUND = 30, 60
# Each visit's true benefit, from its risk and its inputs.
Effect = Callable[[Vector, Vector], Vector]
EFFECTS: dict[str, Effect] = {
    "no effect": lambda risk, _inputs: 0 * risk,
    # The hardest case for the rule: every ranking is exactly as good as risk.
    "the same for all": lambda risk, _inputs: np.full_like(risk, 0.06),
    "a third of the risk": lambda risk, _inputs: risk / 3,
    "half gain three times as much": lambda risk, x: risk * np.where(x[:, 0] > 0, 0.5, 0.5 / 3),
    "only half gain": lambda risk, x: risk * np.where(x[:, 0] > 0, 2 / 3, 0),
}


def made_up(effect: Effect, patients: int, seed: int, one_control_in: int = 2) -> Trial:
    """Patients have 1.4 visits on average, and tend to miss all of theirs or none."""
    chance = np.random.default_rng(seed)
    person = np.repeat(np.arange(patients), chance.geometric(0.7, patients))
    inputs = chance.normal(size=(patients, INPUTS))[person]
    risk = 0.15 + 0.5 * chance.beta(1.2, 3.5, patients)[person]
    called = (chance.random(patients) > 1 / one_control_in)[person]
    is_shared = chance.random(len(person)) < 0.7
    luck = np.where(is_shared, chance.random(patients)[person], chance.random(len(person)))
    # The risk model has overlooked something, which a careless learner would take for benefit.
    true_risk = risk + 0.06 * np.tanh(inputs[:, 1])
    truth = np.minimum(effect(risk, inputs), true_risk)
    visits = {
        "person": person,
        "round": person // ROUND,
        "risk": risk,
        "chance": 1 - 1 / one_control_in,
        "called": called,
        "missed": luck < true_risk - called * truth,
        "truth": truth,
    }
    return Trial(pl.DataFrame(visits), pl.DataFrame(inputs))


def hillstrom(folder: Path) -> Trial:
    """The women's e-mail stands for a call, and staying away from the shop for a miss."""
    rows = pl.read_csv(folder / "trial-hillstrom.csv.gz", infer_schema_length=None)
    rows = rows.with_row_index("person").filter(pl.col("segment") != "Mens E-Mail")
    visits = rows.select(
        "person",
        round=0,
        chance=0.5,
        called=pl.col("segment") == "Womens E-Mail",
        missed=pl.col("visit") == 0,
    )
    features = rows.select("recency", "history", "mens", "womens", "zip_code", "newbie", "channel")
    # The file has no risks, so they are learned from controls who are not held out.
    controls = Trial(visits, features).halves()[0].where(~pl.col("called"))
    missed = controls.column("missed")
    usual = np.full(len(missed), log_odds_of(missed.mean()))
    model = SplineLogistic.fit(TrainingSet.of(controls.features, missed, usual), spread=0.2)
    risk = probability(usual[0] + model.log_odds(features))
    return Trial(visits.with_columns(risk=risk), features)
