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
from risk.estimators.logistic import SplineLogistic
from risk.learning.building import Champion, TooLittleData, build_model
from risk.learning.examples import Examples
from risk.learning.leaks import find_leaks
from risk.learning.recipes import LEARNERS, Recipe
from risk.regression import fit_correction, log_odds_of, probability
from tests.risk.made_up import SMOOTH, X, Y, examples, with_features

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


@pytest.mark.parametrize(("every_days", "least", "most"), [(7, 0.75, 1.1), (999, 0, 0.5)])
def test_a_kind_of_day_gets_credit_for_a_pattern_but_not_for_one_bad_day(every_days, least, most):
    day = pl.int_range(pl.len()) // 600
    is_marked = day % every_days == 3
    some = examples(-1 + is_marked, 60_000)
    visits = some.visits.with_columns(day=pl.date(2026, 1, 1) + pl.duration(days=day))
    some = Examples(visits, some.features.with_columns(extra_marked=is_marked))
    shares = SplineLogistic.fit(some.training_set, spread=0.3).contributions(some.features)
    assert least < np.ptp(shares["extra_marked"]) < most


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
    seen = []

    class Watched:
        def log_odds(self, features):
            seen.append(features)
            return champion.predictor.log_odds(features)

    build = build_model(all_visits, Champion(Watched(), champion.last_day))
    assert seen[0].equals(all_visits.features[11_000:])
    assert (build.about["judged_against"][0], build.passed) == ("the model in use", True)
    assert build.about["last_day"] == str(all_visits.visits["day"].max())

    seen_it_all = Champion(champion.predictor, date(2027, 1, 1))
    assert "not compared" in build_model(all_visits, seen_it_all).about["warnings"][0]


def test_a_model_whose_effects_have_weakened_is_recalibrated_rather_than_refused():
    is_late = pl.int_range(pl.len()) >= 0.85 * pl.len()
    build = build_model(
        examples(-1.5 + Y * pl.when(is_late).then(0.9).otherwise(1.6), 30_000), None
    )
    assert build.passed
    assert "calibration has changed" in build.about["warnings"][0]


def test_a_new_model_starts_at_the_level_of_a_recent_jump():
    has_jumped = pl.int_range(pl.len()) >= pl.len() - 1000
    predictor = build_model(examples(-2 + 0.5 * Y + 1.3 * has_jumped), None).predictor
    assert predictor.risk(examples(seed=1).features).mean() == pytest.approx(0.34, abs=0.04)


def test_a_column_that_is_filled_in_after_the_visit_is_a_leak_however_faint():
    some = examples()
    follow_up = np.random.default_rng(3).random(len(some)) < np.where(some.missed, 0.2, 0.5)
    some = with_features(some, extra_follow_up=pl.Series(follow_up).cast(pl.String))
    assert find_leaks(some, some.features[-500:]) == {}
    upcoming = some.features[-500:].with_columns(extra_follow_up=pl.lit("false"))
    assert list(find_leaks(some, upcoming)) == ["extra_follow_up"]


def test_inputs_skip_what_never_varies_and_read_numeric_extras_as_numbers():
    columns = {
        "age": [1.0] * 80,
        "extra_huge": ["inf", "1e40"] * 40,
        "extra_km": ["1.5", "20"] * 40,
        "extra_band": ["A", "B"] * 40,
    }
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
    ("visits_a_day", "shift_on_day", "least", "most"),
    [
        (400, lambda day: 0 * day, -0.03, 0.03),
        (400, lambda day: 0 * day + 0.8, 0.72, 0.88),
        (400, lambda day: 4 * (day == 1), -0.03, 0.03),
        (400, lambda day: 1.1 * (day < 7), 0.95, 1.2),
        (10, lambda day: 0 * day + 1.0, 0.7, 1.3),
    ],
    ids=["steady", "a lasting rise", "one day's strike", "a week-old jump", "a small clinic"],
)
def test_drift_follows_a_lasting_change_and_nothing_else(visits_a_day, shift_on_day, least, most):
    age = np.repeat(np.arange(56), visits_a_day)
    missed = np.random.default_rng(0).random(len(age)) < probability(-1.5 + shift_on_day(age))
    assert least < level_of(np.full(len(age), -1.5), missed, age) < most


def test_a_missing_openmp_library_is_named(monkeypatch):
    def refuse(name, *args, **kwargs):
        raise OSError("libgomp.so.1: cannot open shared object file")

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", refuse)
        with pytest.raises(ImproperlyConfigured, match="libgomp1"):
            trees._lightgbm()
