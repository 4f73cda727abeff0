import builtins
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from django.core.exceptions import ImproperlyConfigured
from sklearn.metrics import roc_auc_score

from risk.calibration import Calibration, probability
from risk.estimators import Predictor, boosted
from risk.estimators.inputs import choose_inputs
from risk.examples import Examples
from risk.metrics import Capacity, ranking_figures
from risk.selection import TooLittleData, select_model


def examples(log_odds, count=12_000, seed=0):
    """Made-up features, with misses drawn from a known truth."""
    rng = np.random.default_rng(seed)
    features = pl.DataFrame(
        {
            "miss_rate": rng.uniform(0.05, 0.6, count),
            "clinic_miss_rate": np.full(count, 0.2),
            "x": rng.uniform(-1, 1, count),
            "y": rng.uniform(-1, 1, count),
            "kind": rng.choice(["a", "b", "c"], count),
        }
    ).with_columns(x=pl.when(pl.col("x") < 0.9).then("x"))
    truth = probability(features.with_columns(z=log_odds)["z"].to_numpy())
    days = [date(2026, 1, 1) + timedelta(n // 100) for n in range(count)]
    visits = pl.DataFrame({"day": days, "missed": rng.random(count) < truth, "truth": truth})
    return Examples(visits.with_columns(patient=pl.int_range(pl.len())), features)


X, Y = pl.col("x").fill_null(1.3), pl.col("y")
TRUTHS = {
    "miss_rate": (pl.col("miss_rate") / (1 - pl.col("miss_rate"))).log(),
    "logistic": -2 + 2 * X**2 + 0.5 * Y + 0.7 * (pl.col("kind") == "b"),
    "lightgbm": -1.5 + 1.5 * (X * Y).sign(),
}


@pytest.mark.parametrize("kind", TRUTHS)
def test_the_simplest_kind_that_fits_the_truth_is_chosen_and_recovers_it(kind):
    predictor = select_model(examples(TRUTHS[kind])).predictor
    assert predictor.estimator.kind == kind

    fresh = examples(TRUTHS[kind], 3000, seed=1)
    risk = predictor.risk(fresh.features)
    assert np.abs(risk - fresh.visits["truth"].to_numpy()).mean() < 0.04

    stored = Predictor.model_validate_json(predictor.model_dump_json())
    assert np.array_equal(stored.risk(fresh.features), risk)
    # Contributions account for all that tells one visit's score from another's.
    explained = predictor.estimator.contributions(fresh.features).sum_horizontal().to_numpy()
    assert np.ptp(predictor.estimator.log_odds(fresh.features) - explained) < 1e-5


@pytest.mark.parametrize("kind", ["logistic", "lightgbm"])
def test_an_unseen_category_or_absent_column_is_still_scored(kind):
    predictor = select_model(examples(TRUTHS[kind], 4000)).predictor
    risk = predictor.risk(pl.DataFrame({"kind": ["new"], "y": [1e9], "miss_rate": [0.2]}))
    assert 0 < risk[0] < 1


@pytest.mark.parametrize(("count", "log_odds"), [(900, 0.0), (5000, -5.0)])
def test_too_few_visits_or_misses_is_said(count, log_odds):
    with pytest.raises(TooLittleData, match="1,000 past visits"):
        select_model(examples(pl.lit(log_odds), count))


def test_inputs_skip_what_never_varies_and_read_numeric_extras_as_numbers():
    columns = {"same": [1.0] * 80, "extra_km": ["1.5", "20"] * 40, "extra_band": ["A", "B"] * 40}
    inputs = choose_inputs(pl.DataFrame(columns))
    assert [(i.name, i.levels) for i in inputs] == [("extra_km", None), ("extra_band", ["A", "B"])]


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    truth = rng.normal(-1.5, 0.8, 40_000)
    missed = (rng.random(len(truth)) < probability(truth)).astype(float)
    calibration = Calibration.fit(2 * truth + 1, missed)
    assert (calibration.slope, calibration.intercept) == pytest.approx((0.5, -0.5), abs=0.05)


def test_a_missing_openmp_library_is_named(monkeypatch):
    def refuse(name, *args, **kwargs):
        raise OSError("libgomp.so.1: cannot open shared object file")

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", refuse)
        with pytest.raises(ImproperlyConfigured, match="libgomp1"):
            boosted._lightgbm()


def test_auroc_agrees_with_scikit_learn_when_scores_tie():
    rows = examples(TRUTHS["logistic"], 2000).visits.with_columns(pl.col("truth").round(1))
    figures = ranking_figures(rows, "truth", Capacity.parse("10%"))
    assert figures["auroc"] == pytest.approx(roc_auc_score(rows["missed"], rows["truth"]))


def test_precision_is_among_each_days_calls_and_ties_share_a_place():
    rows = pl.DataFrame(
        {
            "day": [1, 1, 1, 2, 2],
            "risk": [9, 8, 7, 1, 1],
            "missed": [True, False, True, True, False],
        }
    )
    figures = ranking_figures(rows, "risk", Capacity.parse("1"))
    assert (figures["precision"], figures["recall"]) == (0.75, 0.5)
