import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.benefit import judged, try_case
from benchmarks.uplift_trials import EFFECTS, hillstrom, made_up
from risk.evidence.charts import Axis
from risk.uplift.comparison import Comparison, Estimate, qini_curves
from risk.uplift.groups import shifts
from risk.uplift.learner import Uplift
from risk.uplift.scale import Scale
from risk.uplift.study import Study
from risk.uplift.trials import Trial
from risk.uplift.verdict import DOUBT, doubt_allowed, needs, wins
from tests.clinic import SHARED_DATA, needs_shared_data


def half_gain(patients=6000, seed=1, **design):
    trial = made_up(EFFECTS["only half gain"], patients, seed, **design)
    return Trial(trial.visits.with_columns(team=1, clinic=7), trial.features)


@pytest.fixture(scope="module")
def study():
    return Study.of(half_gain())


def by_hand(**columns):
    size = len(columns["prevented"])
    return pl.DataFrame({"person": range(size), "round": 0, "day": 0, "missed": False, **columns})


def test_a_patient_stays_in_one_half_however_the_trial_grows():
    trial = half_gain(2000)
    early = trial.where(pl.col("person") < 1000)
    learning, held_out = (set(half.visits["person"]) for half in trial.halves())
    assert not learning & held_out
    assert set(early.halves()[1].visits["person"]) == {one for one in held_out if one < 1000}
    assert 900 < len(held_out) < 1100


def test_nothing_about_held_out_patients_reaches_the_model(study):
    trial = half_gain()
    is_held_out = trial.lots("half", 2) == 1
    visits = trial.visits.with_columns(missed=pl.col("missed") ^ is_held_out)
    features = trial.features.select(pl.when(is_held_out).then(9).otherwise(pl.all()).name.keep())
    other = Study.of(Trial(visits, features))
    assert other.uplift == study.uplift
    assert other.comparison != study.comparison


def test_it_finds_who_gains_and_wins(study):
    assert max(study.influences, key=study.influences.get) == "column_0"
    assert study.uplift.share == pytest.approx(1 / 3, abs=0.08)
    assert wins(study.comparison, look=1)


def test_the_stored_form_predicts_the_same(study):
    trial, again = half_gain(50, seed=2), Study.model_validate_json(study.model_dump_json())
    assert again.rank(1, trial.visits, trial.features).equals(
        study.rank(1, trial.visits, trial.features)
    )


def test_with_nothing_to_go_on_it_is_ranking_by_risk_and_does_not_win():
    trial = made_up(EFFECTS["a third of the risk"], 2000, seed=1)
    same_risks = trial.visits.with_columns(risk=0.3)
    blank = trial.features.select(blank=pl.col("column_0") * 0)
    assert Uplift.fit(Trial(same_risks, blank)).effects == []
    assert not wins(Comparison.of(judged(Trial(same_risks, blank))), look=1)


def test_features_kept_from_the_risk_model_are_kept_from_this_one():
    trial = half_gain()
    uplift = Uplift.fit(Trial(trial.visits, trial.features.rename({"column_0": "has_own_id"})))
    assert "has_own_id" not in [each.name for each, _curve in uplift.effects]


def test_pilots_with_different_shares_of_controls_are_weighed_fairly():
    even, few = (made_up(EFFECTS["no effect"], 4000, n, one_control_in=n) for n in (2, 10))
    # Nobody in the second misses, so a plain comparison would credit its many calls with that.
    quiet = few.visits.with_columns(pl.col("person", "round") + 4000, missed=False)
    both = Trial(pl.concat([even.visits, quiet]), pl.concat([even.features, few.features]))
    plain = dict(both.visits.group_by("called").agg(pl.mean("missed")).iter_rows())
    assert plain[False] - plain[True] > 0.1
    found = Comparison.of(judged(both)).prevented["random"]
    assert found.low < 0 < found.high < 4


def test_the_curves_and_the_figures_at_capacity_by_hand():
    rows = by_hand(benefit=[4, 3, 2, 1], risk=[1, 2, 3, 4], prevented=[1.0, 0.5, 0.1, 0.0])
    found, curves = Comparison.of(rows), qini_curves(rows)
    prevented = {name: each.value for name, each in found.prevented.items()}
    assert prevented == pytest.approx({"benefit": 75, "risk": 5, "random": 40})
    assert (found.over_risk.value, found.over_random.value) == pytest.approx((70, 35))
    assert dict(curves["benefit"])[0.5] == pytest.approx(1.5 / 4)
    for curve in curves.values():
        assert (*curve[0], *curve[-1]) == pytest.approx((0, 0, 1, 0.4))


def test_it_shows_which_groups_lose_calls_but_no_small_one():
    sexes = ["Female"] * 150 + ["Male"] * 149 + ["Other"]
    rows = by_hand(benefit=range(300), risk=range(0, -300, -1), prevented=[0] * 300, sex=sexes)
    found = [(each.group, each.by_risk, each.by_benefit) for each in shifts(rows)["sex"]]
    assert found == [("Female", 1, 0), ("Male", 0, 1)]


def test_visits_compete_only_within_their_round():
    rows = by_hand(benefit=[9, 8, 2, 1], risk=0, prevented=[1, 0, 1, 0], round=[0, 0, 1, 1])
    assert Comparison.of(rows).prevented["benefit"].value == 100


def test_copies_of_a_patients_visit_add_no_certainty():
    rows = judged(half_gain(2000))
    once, twice = Comparison.of(rows), Comparison.of(pl.concat([rows, rows]))
    assert twice.over_risk.error == pytest.approx(once.over_risk.error)


def test_all_looks_together_stay_within_the_doubt_allowed():
    assert sum(map(doubt_allowed, range(1, 1000))) < DOUBT
    lead, loss = Estimate(value=2.1, error=1), Estimate(value=-1, error=1)
    narrow = Comparison(prevented={"benefit": lead}, over_risk=lead, over_random=lead)
    assert wins(narrow, look=1)
    assert not wins(narrow, look=2)
    assert not wins(narrow.model_copy(update={"over_random": loss}), look=1)
    assert not wins(narrow.model_copy(update={"prevented": {"benefit": loss}}), look=1)


def test_a_hold_out_needs_enough_controls():
    visits = half_gain(3000, one_control_in=20).visits
    assert [need.name for need in needs(visits) if not need.is_met] == ["smaller_arm"]


def test_no_benefit_is_given_for_risks_or_clinics_that_were_not_randomised(study):
    visits = pl.DataFrame({"risk": [0.1, 0.3, 0.9, 0.3], "clinic": [7, 7, 7, 8]})
    ranked = study.rank(1, visits, half_gain(4).features.head(4))
    assert ranked["benefit_rank"].is_not_null().to_list() == [False, True, False, False]
    assert ranked["benefit"].is_not_null().to_list() == [False, True, False, False]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-9, 9)), min_size=1))
def test_ranks_follow_benefit_and_stay_within_the_risks_randomised(pairs):
    risk, benefit = np.array(pairs).T / 10
    scale = Scale.of(risk, benefit)
    ranks = scale.rank(np.linspace(-0.99, 0.99, 50))
    assert risk.min() <= scale.lowest <= ranks.min() <= ranks.max() <= scale.highest == risk.max()
    assert scale.lowest == scale.highest or (np.diff(ranks) > 0).all()


def test_a_chart_has_room_for_calls_that_do_harm():
    assert Axis.covering([-0.012, 0.03]).ticks() == pytest.approx([n / 100 for n in range(-2, 4)])


@pytest.mark.slow
@pytest.mark.parametrize("effect", ["no effect", "the same for all", "a third of the risk"])
def test_it_seldom_wins_where_risk_is_as_good(effect):
    won = [try_case(effect, 2, (2000,), seed)["first"] for seed in range(40)]
    assert sum(won) <= 3


@pytest.mark.slow
def test_it_usually_wins_where_benefit_truly_differs():
    assert sum(try_case("only half gain", 2, (5000,), seed)["first"] for seed in range(20)) >= 12


@needs_shared_data
def test_on_hillstroms_womens_email_the_ranking_beats_random_on_held_out_rows():
    trial = hillstrom(SHARED_DATA)
    visited = trial.visits.group_by("called").agg(came=1 - pl.mean("missed")).sort("called")["came"]
    assert visited.to_list() == pytest.approx([0.1062, 0.1514], abs=5e-5)
    assert Comparison.of(judged(trial)).over_random.low > 0
