import builtins
from datetime import date

import numpy as np
import polars as pl
import pytest
from django.core.exceptions import ImproperlyConfigured
from sklearn.linear_model import LogisticRegression

from risk.calibration import Calibration
from risk.drift import level_of
from risk.estimators import Predictor, trees
from risk.estimators.inputs import choose_inputs
from risk.learning.building import Champion, TooLittleData, build_model
from risk.learning.examples import Examples
from risk.learning.recipes import LEARNERS, Recipe
from risk.regression import fit_correction, log_odds_of, probability
from tests.risk.made_up import SMOOTH, X, Y, examples

TRUTHS = {
    "miss_rate": (pl.col("miss_rate") / (1 - pl.col("miss_rate"))).log(),
    "lead_time": -3 + 0.5 * pl.col("lead_days").log(),
    "logistic": SMOOTH,
    "trees": -1.5 + 1.5 * (X * Y).sign(),
}


@pytest.mark.parametrize("truth", TRUTHS)
def test_the_simplest_kind_that_fits_the_truth_is_chosen_and_recovers_it(truth):
    build = build_model(examples(TRUTHS[truth]), None)
    kind = build.about["kind"]
    assert {"forest": "trees", "lightgbm": "trees"}.get(kind, kind) == truth
    assert build.passed
    fresh = examples(TRUTHS[truth], 3000, seed=1)
    assert np.abs(
        build.predictor.risk(fresh.features) - fresh.visits["truth"].to_numpy()
    ).mean() < (0.08 if truth == "trees" else 0.04)


@pytest.mark.parametrize("learners", [(each,) for each in LEARNERS] + [tuple(LEARNERS[5:8])])
def test_every_kind_is_stored_whole_explains_itself_and_takes_strange_rows(learners):
    predictor, fresh = (
        Recipe(learners).fit(examples(count=3000)),
        examples(count=200, seed=1).features,
    )
    stored = Predictor.model_validate_json(predictor.model_dump_json())
    assert np.array_equal(stored.risk(fresh), predictor.risk(fresh))
    # Contributions account for all that tells one visit's score from another's.
    assert np.ptp(predictor.log_odds(fresh) - sum(predictor.contributions(fresh).values())) < 1e-5
    strange = pl.DataFrame(
        {"visit_type": ["new"], "language": [None], "extra_y": [1e9], "miss_rate": [0.2]}
    )
    assert 0 < predictor.risk(strange)[0] < 1


@pytest.mark.parametrize(("count", "log_odds"), [(900, 0.0), (5000, -5.0)])
def test_too_few_visits_or_misses_is_said(count, log_odds):
    with pytest.raises(TooLittleData, match="1,000 past visits"):
        build_model(examples(pl.lit(log_odds), count), None)


def test_few_misses_for_the_models_size_is_reported():
    few = examples(-2 + 1.2 * Y, 1100)
    noise = {f"extra_{n}": np.random.default_rng(n).random(len(few)) for n in range(9)}
    crowded = Examples(few.visits, few.features.with_columns(**noise))
    assert "misses for" in build_model(crowded, None).about["warnings"][0]
    assert build_model(examples(count=4000), None).about["warnings"] == []


def test_a_feature_that_only_tracks_the_date_does_not_take_credit_for_drift():
    day = pl.int_range(pl.len()) / pl.len()
    drifting = examples(-2.5 + 2 * day + Y)
    predictor = build_model(
        Examples(drifting.visits, drifting.features.with_columns(extra_t=day)), None
    ).predictor
    fresh = examples(count=500, seed=1).features
    early, late = (predictor.log_odds(fresh.with_columns(extra_t=t)).mean() for t in (0.05, 0.95))
    assert abs(late - early) < 0.5
    assert probability(late) == pytest.approx(drifting.latest_period.missed.mean(), abs=0.05)


def test_a_miss_is_split_into_no_show_and_late_cancellation_where_both_are_common():
    some = examples(count=8000)
    cancels = np.random.default_rng(5).random(len(some)) < np.where(
        some.features["visit_type"] == "a", 0.7, 0.1
    )
    predictor = build_model(
        Examples(some.visits.with_columns(short_notice=cancels), some.features), None
    ).predictor
    shares = predictor.share_cancelling(some.features)
    is_a = (some.features["visit_type"] == "a").to_numpy()
    assert (shares[is_a].mean(), shares[~is_a].mean()) == pytest.approx((0.7, 0.1), abs=0.08)
    assert build_model(some, None).predictor.share_cancelling(some.features) is None


def test_the_champion_is_met_only_on_visits_that_it_never_saw():
    all_visits = examples()
    champion = build_model(all_visits[:11_000], None).as_champion
    build = build_model(all_visits, champion)
    assert (
        build.earlier.visits["day"].max() == champion.last_day < build.held_back.visits["day"].min()
    )
    assert (build.about["judged_against"][0], build.passed) == ("the model in use", True)
    assert build.about["last_day"] == str(all_visits.visits["day"].max())

    seen_it_all = Champion(champion.predictor, date(2027, 1, 1))
    assert build_model(all_visits, seen_it_all).about["judged_against"] == [
        "the smoothed miss rate"
    ]


def test_inputs_skip_what_never_varies_and_read_numeric_extras_as_numbers():
    columns = {"age": [1.0] * 80, "extra_km": ["1.5", "20"] * 40, "extra_band": ["A", "B"] * 40}
    inputs = choose_inputs(pl.DataFrame(columns))
    assert [(i.name, i.levels) for i in inputs] == [("extra_km", None), ("extra_band", ["A", "B"])]


def test_with_no_offset_the_regression_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(500, 4))
    missed = (rng.random(500) < probability(terms @ [1, -1, 0, 2])).astype(float)
    theirs = LogisticRegression(C=0.2**2, fit_intercept=False, tol=1e-9).fit(terms, missed).coef_[0]
    assert fit_correction(np.zeros(500), terms, missed, 0.2) == pytest.approx(theirs, abs=1e-4)


def test_calibration_undoes_overconfidence():
    some = examples(count=40_000)
    calibration = Calibration.fit(2 * log_odds_of(some.visits["truth"]) + 1, some.missed)
    assert (calibration.slope, calibration.intercept) == pytest.approx((0.5, -0.5), abs=0.05)


@pytest.mark.parametrize(
    ("shift_on_day", "expected"),
    [(lambda day: 0 * day, 0), (lambda day: 0 * day + 0.8, 0.8), (lambda day: 4 * (day == 1), 0)],
    ids=["steady", "a lasting rise", "one day's strike"],
)
def test_drift_follows_a_lasting_change_and_nothing_else(shift_on_day, expected):
    age = np.repeat(np.arange(30), 400)
    missed = np.random.default_rng(0).random(len(age)) < probability(-1.5 + shift_on_day(age))
    assert level_of(np.full(len(age), -1.5), missed, age) == pytest.approx(expected, abs=0.08)


def test_a_missing_openmp_library_is_named(monkeypatch):
    def refuse(name, *args, **kwargs):
        raise OSError("libgomp.so.1: cannot open shared object file")

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", refuse)
        with pytest.raises(ImproperlyConfigured, match="libgomp1"):
            trees._lightgbm()
