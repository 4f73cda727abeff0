import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.api import OLS
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks.trials import CONTESTS, TRIALS, Trial, coverage, lead_coverage, real_trial
from interventions.pilots.results.contest import Contest
from interventions.pilots.results.effort import Effort
from interventions.pilots.results.groups import interaction
from interventions.pilots.results.intervals import Comparison, Estimate, Rate
from interventions.pilots.results.outcomes import MISSED
from tests.clinic import SHARED_DATA, needs_shared_data

# With so many, a true coverage of 95% falls outside 93% to 97% less than once in 1,000 runs.
MANY = 2000
counts = st.integers(1, 400).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def arms(call, control):
    return Comparison(*(Rate(events, visits, visits) for events, visits in (call, control)))


@pytest.mark.slow
@pytest.mark.parametrize("name", TRIALS)
def test_intervals_cover_the_true_effect(name):
    assert coverage(TRIALS[name], MANY) == pytest.approx([0.95, 0.95], abs=0.02)


@pytest.mark.slow
def test_they_would_not_if_repeat_patients_were_ignored():
    assert max(coverage(Trial(500, 1, mean_visits=4), 500, clustered=False)) < 0.88


@pytest.mark.slow
@pytest.mark.parametrize("name", CONTESTS)
def test_the_interval_of_the_models_lead_covers_it(name):
    assert lead_coverage(CONTESTS[name], MANY) == pytest.approx(0.95, abs=0.02)


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "treated", "control", "within", "is_clear"),
    [
        ("Hillstrom, women's e-mail", 0.1514, 0.1062, 0.00005, True),
        ("Hillstrom, men's e-mail", 0.1828, 0.1062, 0.00005, True),
        ("New Haven, calls", 0.348, 0.383, 0.0005, False),
    ],
)
def test_real_trials_are_reproduced(name, treated, control, within, is_clear):
    found = real_trial(SHARED_DATA, name)
    assert (found.call.share, found.control.share) == pytest.approx((treated, control), abs=within)
    assert found.difference.value == pytest.approx(treated - control, abs=2 * within)
    assert found.difference.covers(0) != is_clear


@given(counts, counts)
def test_any_two_arms_get_sensible_intervals(call, control):
    found = arms(call, control)
    difference, ratio = found.difference, found.ratio
    newcombe = confint_proportions_2indep(*call, *control, method="newcomb")
    assert (difference.low, difference.high) == pytest.approx(newcombe, abs=1e-9)
    assert difference.low < difference.high
    if call[0] or control[0]:
        assert 0 <= ratio.low <= ratio.value * (1 + 1e-9)
        assert ratio.value <= ratio.high * (1 + 1e-9)
        assert ratio.covers(1) == difference.covers(0)


def test_arms_with_no_misses_or_no_patients():
    assert (arms((0, 9), (0, 9)).ratio, arms((1, 2), (0, 0)).difference) == (None, None)
    assert arms((0, 50), (10, 50)).ratio.low == 0
    assert arms((10, 50), (0, 50)).ratio.high == math.inf


def test_clustering_agrees_with_statsmodels():
    visits = Trial(200, 1, mean_visits=4).run(np.random.default_rng(0))
    rate, missed = Rate.of(visits, MISSED), visits.select(MISSED).to_series().to_numpy()
    fit = OLS(missed * 1.0, np.ones(len(missed))).fit(
        cov_type="cluster", cov_kwds={"groups": visits["person"].to_numpy()}
    )
    assert rate.share * (1 - rate.share) / rate.worth == pytest.approx(fit.bse[0] ** 2, rel=0.005)


def test_one_patients_many_misses_are_worth_one():
    visits = pl.DataFrame({"person": [1] * 30, "ending": "missed"})
    assert Rate.of(visits, MISSED) == Rate(30, 30, 1)


def test_patients_whom_both_picked_cancel_out():
    own = arms((10, 100), (30, 100)), arms((20, 100), (25, 100))
    helped, unmoved = (Contest(arms((n, 100), (40, 100)), *own) for n in (5, 40))
    assert helped.lead() == unmoved.lead()
    assert (helped.by_model.value, helped.by_rule.value) == pytest.approx((0.275, 0.2))
    assert helped.lead().value == pytest.approx(0.075)


def test_there_is_no_lead_when_both_picked_the_same():
    nobody = arms((0, 0), (0, 0))
    assert Contest(arms((5, 50), (9, 50)), nobody, nobody).lead() is None


@pytest.mark.parametrize(
    ("prevented", "calls_each"),
    [((10, 5, 20), (10, 5, 20)), ((10, -5, 25), (10, 4, None)), ((-5, -9, -1), (None,) * 3)],
)
def test_calls_per_miss_have_no_upper_limit_unless_some_were_surely_prevented(
    prevented, calls_each
):
    effort = Effort(80, 100, 100, 0, 0, Estimate(*prevented))
    assert tuple(vars(effort.per_miss(effort.made)).values()) == calls_each
    assert effort.per_miss(effort.minutes) is None


def test_the_interaction_test_seldom_cries_wolf_and_finds_a_real_gap():
    rng = np.random.default_rng(0)

    def share_found(*rates):
        draws = rng.binomial(200, rates, (2000, len(rates), 2)).tolist()
        tests = [interaction([arms((a, 200), (b, 200)) for a, b in each]) for each in draws]
        return np.mean(np.array(tests) < 0.05)

    assert share_found((0.1, 0.2), (0.2, 0.3), (0.3, 0.4)) == pytest.approx(0.05, abs=0.015)
    assert share_found((0.1, 0.3), (0.3, 0.3)) > 0.85
