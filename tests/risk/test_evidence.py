import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, f1_score, roc_auc_score

from risk.evidence.capacity import TOP_TENTH, ByTeam, Pooled, caught
from risk.evidence.charts import Axis
from risk.evidence.fairness import with_groups
from risk.evidence.metrics import with_intervals
from risk.evidence.stability import shifts, usual_values
from risk.evidence.summary import summarise
from risk.learning.examples import Examples
from tests.risk.made_up import examples, with_features


def scored(some, **columns):
    return Examples(
        some.visits.with_columns(risk=pl.col("truth").round(2), **columns), some.features
    )


def test_the_figures_agree_with_scikit_learn():
    some = scored(examples(count=5000))
    figures, missed, risk = (
        summarise(some, TOP_TENTH, {1: "North"}),
        some.missed,
        some.visits["risk"],
    )
    assert figures["auroc"] == pytest.approx(roc_auc_score(missed, risk))
    assert figures["clinics"][0]["auroc"] == pytest.approx(figures["auroc"])
    assert figures["pr_auc"] == pytest.approx(average_precision_score(missed, risk))
    assert figures["brier"] == pytest.approx(brier_score_loss(missed, risk))
    at_30 = next(each for each in figures["thresholds"] if each["threshold"] == 0.3)
    assert at_30["f1"] == pytest.approx(f1_score(missed, risk >= 0.3))
    assert figures["calibration_slope"] == pytest.approx(1, abs=0.1)


def test_repeating_each_patients_visits_does_not_narrow_the_interval():
    rows = scored(examples(count=1500), patient=pl.int_range(pl.len())).visits
    once, repeated = (
        np.ptp(with_intervals(r)["auroc_interval"]) for r in (rows, pl.concat([rows] * 9))
    )
    assert 0.04 < once < 0.08
    assert repeated == pytest.approx(once, rel=0.15)


CALLS = pl.DataFrame(
    {
        "day": [1, 1, 1, 2, 2],
        "clinic": [1, 1, 2, 1, 1],
        "risk": [9, 8, 7, 1, 1],
        "missed": [True, False, True, True, False],
    }
)


def test_precision_is_among_each_days_calls_and_ties_share_a_place():
    assert caught(CALLS, "risk", Pooled.parse("1")) == {"precision": 0.75, "recall": 0.5}


def test_each_team_calls_from_its_own_list():
    figures = caught(CALLS, "risk", ByTeam({1: 10, 2: 20}, {10: 1, 20: 5}))
    assert figures == pytest.approx({"precision": 2.5 / 3, "recall": 2.5 / 3})


def test_fairness_compares_shares_and_hides_small_groups():
    number = pl.int_range(pl.len())
    language = pl.when(number < 40).then(pl.lit("welsh")).when(number < 400).then(pl.lit("polish"))
    some = with_features(examples(count=6000), language=language.otherwise("language"))
    tables = {t["audit"]: t for t in summarise(scored(some), TOP_TENTH, {})["fairness"]}
    assert set(tables) == {"sex", "language"}
    assert sum(group["share_of_calls"] for group in tables["sex"]["groups"]) == pytest.approx(1)
    # Polish is large enough, but would let Welsh be worked out by subtraction.
    assert [group["group"] for group in tables["language"]["groups"]] == ["English", "Spanish"]


def test_unmatched_deprivation_is_a_group():
    some = with_features(
        examples(count=3), deprivation=pl.Series([1.0, 10.0, None]), age=pl.Series([17, 18, None])
    )
    groups = with_groups(some)
    assert groups["deprivation"].to_list() == ["Deciles 1 and 2", "Deciles 9 and 10", "Unmatched"]
    assert groups["age"].to_list() == ["0 to 17", "18 to 34", "Not recorded"]


def test_only_an_input_that_changed_has_shifted():
    usual = usual_values(examples(count=3000).features, ["lead_days", "visit_type", "extra_y"])
    later = (
        examples(count=3000, seed=1)
        .features.with_columns(visit_type=pl.lit("recoded"))
        .drop("extra_y")
    )
    assert {name for name, size in shifts(later, usual).items() if size > 0.25} == {
        "visit_type",
        "extra_y",
    }


@pytest.mark.parametrize("high", [0, 0.004, 0.3, 0.61, 1, 26])
def test_an_axis_covers_its_values_in_a_few_round_steps(high):
    ticks = Axis.covering([high]).ticks()
    assert ticks[-1] >= high
    assert 2 <= len(ticks) <= 8
