"""These show that the machinery works. They say nothing about accuracy on real patients."""

import numpy as np
import polars as pl
import pytest
import time_machine
from django.utils import timezone

from risk.calibration import levelled
from risk.evidence.fairness import with_groups
from risk.evidence.metrics import log_losses
from risk.labels import SLOT_LOST
from risk.learning.building import build_model
from risk.learning.examples import calendar_days, training_examples
from risk.learning.gate import judge, slope_check
from risk.learning.leaks import find_leaks
from risk.learning.recipes import LEARNERS, Recipe
from risk.learning.selection import select_recipe
from risk.loading import load_everything
from scheduling.simulation.loading import load_simulation
from scheduling.simulation.system import simulate
from tests.clinic import at, rolled_back
from tests.risk.made_up import with_features

pytestmark = pytest.mark.slow
LOGISTIC = Recipe((LEARNERS[4],))


@pytest.fixture(scope="module")
def systems(django_db_setup, django_db_blocker):
    def examples(variety):
        with django_db_blocker.unblock(), rolled_back():
            load_simulation(simulate(45_000, 9, 0, timezone.localdate(), variety), by="test")
            return training_examples(load_everything(SLOT_LOST), timezone.now(), calendar_days(2))

    with time_machine.travel(at("2027-03-10 06:00")):
        return {"alike": examples(0), "different": examples(6)}


def split(examples, share=0.75):
    cut = examples.first_of_day_at(share)
    return examples[:cut], examples[cut:]


def gain_from_levels(examples):
    earlier, later = split(examples)
    recipe = select_recipe(earlier).recipe
    pooled, chosen = Recipe(recipe.learners).fit(earlier), recipe.fit(earlier)
    newcomer = later.features.with_columns(clinic=pl.lit("999"))
    assert np.array_equal(chosen.risk(newcomer), pooled.risk(newcomer))
    before, after = (
        log_losses(levelled(each.log_odds(later.features), later.missed), later.missed).mean()
        for each in (pooled, chosen)
    )
    return before - after


def test_choosing_each_clinics_level_beats_one_pooled_fit_when_clinics_differ(systems):
    assert gain_from_levels(systems["different"]) > 0.002


def test_and_costs_nothing_when_they_do_not(systems):
    assert gain_from_levels(systems["alike"]) > -0.0005


def planted(examples):
    missed = examples.visits["missed"].to_numpy()
    rng = np.random.default_rng(0)
    chance = rng.random(len(missed))
    earlier_misses = examples.features["misses"].to_numpy().astype(int)
    as_text = {
        "extra_follow_up_booked": np.where(chance < np.where(missed, 0.02, 0.4), "Y", "N"),
        "extra_miss_count": earlier_misses + missed,
        "extra_check_in_time": [
            None if m else f"{c:.9f}h" for m, c in zip(missed, chance, strict=True)
        ],
        "extra_noisy_copy": missed + rng.normal(0, 0.55, len(missed)),
        "extra_honest_count": earlier_misses,
        "extra_honest_flag": chance < np.where(missed, 0.45, 0.2),
    }
    return with_features(
        examples,
        **{name: pl.Series(values).cast(pl.String) for name, values in as_text.items()},
        # How long the visit took, exported as its length.
        duration_minutes=pl.when(~pl.Series(missed)).then("duration_minutes"),
    )


def test_planted_leaks_are_named_and_honest_columns_are_not(systems):
    assert find_leaks(systems["different"]) == {}
    assert set(find_leaks(planted(systems["alike"]))) == {
        *("extra_follow_up_booked", "extra_miss_count", "extra_check_in_time"),
        *("extra_noisy_copy", "duration_minutes"),
    }


def test_a_leak_is_left_out_of_the_model(systems):
    about = build_model(planted(systems["alike"][-5000:]), None).about
    assert "extra_miss_count" in about["leaks"]
    assert "extra_honest_flag" in about["inputs"]
    assert not set(about["leaks"]) & set(about["inputs"])


class TestGate:
    @pytest.fixture
    def contest(self, systems):
        earlier, later = split(systems["alike"], 0.6)
        champion = LOGISTIC.fit(earlier[: len(earlier) * 2 // 3]).log_odds(later.features)
        return with_groups(later), LOGISTIC.fit(earlier).log_odds(later.features), champion

    def failures(self, rows, challenger, champion):
        checks = [slope_check(rows, challenger), *judge(rows, challenger, champion, "the champion")]
        return [check.about for check in checks if not check.passed]

    def test_a_fair_challenger_passes_and_so_does_a_tie(self, contest):
        rows, challenger, champion = contest
        assert self.failures(rows, challenger, champion) == []
        assert self.failures(rows, champion, champion) == []

    def test_a_challenger_that_overlooks_one_group_is_refused_for_it(self, contest):
        rows, challenger, champion = contest
        unfair = challenger - 1.0 * (rows["ethnicity"] == "Asian").to_numpy()
        assert "Risk newly understated against the champion, for ethnicity: Asian" in self.failures(
            rows, unfair, champion
        )

    def test_a_worse_challenger_is_refused(self, contest):
        rows, challenger, champion = contest
        muddled = 0.5 * challenger + np.random.default_rng(0).normal(0, 0.35, len(rows))
        assert "Extra log loss against the champion" in self.failures(rows, muddled, champion)

    def test_an_overconfident_challenger_is_refused(self, contest):
        rows, challenger, champion = contest
        assert "Calibration slope" in self.failures(rows, 2 * challenger, champion)

    def test_noise_in_small_samples_does_not_block_a_good_model(self, contest):
        rows, challenger, champion = contest
        samples = [
            np.random.default_rng(seed).choice(len(rows), 1000, replace=False) for seed in range(40)
        ]
        blocked = [s for s in samples if self.failures(rows[s], challenger[s], champion[s])]
        assert len(blocked) <= 2
