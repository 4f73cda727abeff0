"""Learning after calls have taken the riskiest visits away."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from risk.learning.building import build_model
from risk.learning.leaks import find_leaks
from risk.learning.recipes import LEARNERS, Recipe
from risk.learning.thinning import enough_for_a_level, well_seen, with_mix
from tests.risk.made_up import Y, examples

TRUTH = -1.8 + 1.5 * Y
CALLS_BEGIN = date(2026, 2, 4)
IS_LISTED = (pl.col("truth") > 0.12) & (pl.col("day") >= CALLS_BEGIN)


def rows(some, which):
    return some[some.visits.select(which).to_series().arg_true().to_numpy()]


def thinned(some, listed=IS_LISTED):
    return replace(rows(some, ~listed), listed=rows(some, listed))


def with_hold_out(some):
    is_control = pl.col("patient") % 5 == 0
    weight = pl.when(IS_LISTED & is_control).then(5.0).otherwise(1.0)
    weighed = replace(some, visits=some.visits.with_columns(weight=weight))
    return thinned(weighed, IS_LISTED & ~is_control)


def naive(some):
    swayed = pl.Series(np.random.default_rng(0).random(len(some)) < 0.35)
    return replace(some, visits=some.visits.with_columns(pl.col("missed") & ~(IS_LISTED & swayed)))


def gap_on_high_risks(learned_from):
    high = rows(examples(TRUTH, 4000, seed=1), pl.col("truth") > 0.25)
    given = build_model(learned_from, None).predictor.risk(high.features)
    return given.mean() - high.visits["truth"].mean()


@pytest.mark.slow
def test_a_hold_out_keeps_high_risks_right_and_learning_from_called_visits_is_worst():
    some = examples(TRUTH, 20_000)
    held_out, left_out, called = (
        gap_on_high_risks(way(some)) for way in (with_hold_out, thinned, naive)
    )
    assert abs(held_out) < 0.04
    # Over half of the visits are listed for five months, so leaving them out costs something too.
    assert called + 0.02 < left_out < held_out


def test_the_loss_of_risky_visits_is_not_taken_for_a_change_in_the_times():
    whole, ends = examples(TRUTH), pl.DataFrame({"extra_y": [-0.8, 0.8]})
    left = thinned(whole)

    def effect(some):
        return np.diff(Recipe((LEARNERS[5],)).fit(some).log_odds(ends))[0] / 1.6

    lost = effect(whole) - effect(left)
    assert lost > 0.3
    assert abs(effect(whole) - effect(with_mix(left, len(left)))) < lost / 2


def test_only_periods_that_were_mostly_seen_or_stood_for_are_well_seen():
    some = examples(TRUTH)
    assert well_seen(thinned(some)).visits["day"].max() == date(2026, 2, 5)
    assert len(well_seen(with_hold_out(some))) == len(with_hold_out(some))


def test_the_level_looks_back_until_it_has_made_up_for_the_listed_misses():
    some = examples(TRUTH)
    usual = some.latest_period.missed.sum()
    assert thinned(some).latest_period.missed.sum() < usual / 3
    assert usual <= enough_for_a_level(thinned(some)).missed.sum() < usual + 40


def test_nothing_changes_where_nothing_was_listed():
    some = thinned(examples(TRUTH, 4000), pl.col("truth") > 1)
    assert with_mix(some, len(some)) is well_seen(some) is some
    assert enough_for_a_level(some).visits.equals(some.latest_period.visits)


def test_a_column_is_no_leak_for_being_why_visits_were_listed():
    left, upcoming = thinned(examples(TRUTH)), examples(TRUTH, 500, seed=1).features
    assert find_leaks(left, upcoming) == {}
    assert "extra_y" in find_leaks(replace(left, listed=None), upcoming)
