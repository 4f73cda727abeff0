"""A weight counts a visit so many times over, but makes nothing more certain."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from risk.drift import level_of
from risk.evidence.capacity import Pooled
from risk.evidence.metrics import calibration_slope, clearly_better, mean_and_error
from risk.evidence.summary import summarise
from risk.learning.examples import Examples
from risk.learning.gate import level_check
from risk.learning.recipes import LEARNERS, Recipe
from risk.regression import fit_correction, probability
from tests.risk.made_up import Y, examples


def weighing(some, weight):
    return Examples(some.visits.with_columns(weight=weight), some.features)


def held_out(rng, count=3000):
    """Log-odds and outcomes, with one in five of the riskier half standing for them all."""
    log_odds = rng.normal(-1.5, 1, count)
    is_high = log_odds > -1.5
    kept = ~is_high | (rng.random(count) < 0.2)
    missed = (rng.random(count) < probability(log_odds)).astype(float)
    return log_odds[kept], missed[kept], np.where(is_high, 5.0, 1.0)[kept]


def test_a_weighted_fit_agrees_with_scikit_learn():
    x, missed, weights = held_out(np.random.default_rng(0))
    theirs = LogisticRegression(C=1e9, tol=1e-8).fit(x[:, None], missed, weights)
    ours = fit_correction(0 * x, np.column_stack([x, 1 + 0 * x]), missed, 1000, weights)
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-3)


@pytest.mark.parametrize("learner", LEARNERS[4:8])
def test_weighing_every_visit_alike_changes_no_fit(learner):
    some = examples(count=1500)
    plain, heavy = (Recipe((learner,)).fit(each) for each in (some, weighing(some, 10.0)))
    assert heavy.risk(some.features) == pytest.approx(plain.risk(some.features), abs=1e-4)


@pytest.mark.parametrize("learner", LEARNERS[5:8])
def test_every_kind_of_fit_heeds_the_weights(learner):
    some = examples(-1.5 + 0 * Y, 3000)
    is_high = some.features["extra_y"] > 0
    tilted = weighing(some, pl.when(pl.col("missed") & is_high).then(4.0).otherwise(1.0))
    log_odds = Recipe((learner,)).fit(tilted).log_odds(some.features)
    assert log_odds[is_high].mean() - log_odds[~is_high].mean() > 0.4


def test_the_figures_are_those_of_the_visits_that_are_stood_for():
    some = examples(count=3000)
    some = Examples(some.visits.with_columns(risk=pl.col("truth").round(2)), some.features)
    times = np.where(some.visits["risk"] > 0.4, 3, 1)
    weighted, repeated = (
        summarise(each, Pooled(20, False), {1: "North"})
        for each in (weighing(some, times * 1.0), some[np.repeat(np.arange(len(some)), times)])
    )
    for name in ("auroc", "pr_auc", "brier", "mean_risk", "miss_rate", "precision", "recall"):
        assert weighted[name] == pytest.approx(repeated[name]), name
    assert weighted["auroc"] == pytest.approx(
        roc_auc_score(some.missed, some.visits["risk"], sample_weight=times)
    )

    def table(figures, *names):
        rows = [
            *figures["calibration"],
            *figures["thresholds"][:20],
            *figures["fairness"][0]["groups"],
        ]
        return [row[name] for row in rows for name in names if name in row]

    names = "missed", "f1", "recall", "share_of_calls", "share_of_misses", "miss_rate"
    assert table(weighted, *names) == pytest.approx(table(repeated, *names))
    assert weighted["controls"] == (times > 1).sum()
    assert weighted["effective_visits"] < weighted["visits"] == len(some)


def test_stated_errors_match_how_far_weighted_estimates_really_stray():
    rng, slopes, means = np.random.default_rng(0), [], []
    for _ in range(300):
        log_odds, missed, weights = held_out(rng)
        slopes.append(calibration_slope(log_odds, missed, weights))
        means.append(mean_and_error(missed, np.arange(len(missed)), weights))
    for estimates, errors in (np.transpose(slopes), np.transpose(means)):
        assert errors.mean() == pytest.approx(estimates.std(), rel=0.15)


def test_one_heavy_visit_is_no_clear_win():
    gain, weights = np.tile([0.1, -0.1], 50), np.ones(100)
    weights[0] = 20
    repeated = np.repeat(gain, weights.astype(int))
    assert clearly_better(0 * repeated, repeated)
    assert not clearly_better(0 * gain, gain, weights)


def test_drift_and_the_level_check_see_an_error_that_only_controls_show():
    log_odds, missed, weights = held_out(np.random.default_rng(0), 20_000)
    too_low = log_odds - 0.3 * (weights > 1)
    age = np.arange(len(missed)) % 28.0
    assert level_of(too_low, missed, age, weights) > level_of(too_low, missed, age) + 0.08
    rows = pl.DataFrame({"missed": missed, "patient": np.arange(len(missed))})
    shown = level_check(rows.with_columns(weight=weights), too_low).estimate
    assert shown < 2 * level_check(rows, too_low).estimate < 0
