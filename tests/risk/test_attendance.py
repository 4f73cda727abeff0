from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from risk.planning.attendance import COVERAGE, LEVELS, UNTRIED_SPREAD, TrackRecord
from risk.regression import log_odds_of, probability

FIRST = date(2027, 1, 1)


def site(seed, luck, days=90, error=0.0, clinics=3, providers=6, each=20):
    """Days, clinics and sessions have luck of their own, and the risks are out by `error`."""
    rng, shape = np.random.default_rng(seed), (days, clinics, providers, each)
    day, clinic, provider, _ = np.indices(shape).reshape(4, -1)
    shared = sum(rng.normal(0, luck, shape[:n] + (1,) * (4 - n)) for n in (1, 2, 3))
    risk, ahead = rng.beta(2, 7, shape), rng.integers(1, 4, days)[day]
    missed = (rng.random(shape) < probability(log_odds_of(risk) + shared + error)).ravel()
    is_off = rng.random(len(day)) < 0.03 * ahead
    visits = pl.DataFrame(
        {"day": day, "clinic": clinic, "provider": provider, "days_ahead": ahead}
        | {"risk": risk.ravel(), "missed": missed, "came": ~missed & ~is_off}
    )
    return visits.with_columns(
        day=FIRST + pl.duration(days="day"),
        status=pl.Series(np.where(is_off, "cancelled", np.where(missed, "no_show", "attended"))),
        missed=pl.when(~pl.Series(is_off)).then("missed"),
    )


def covered(record, visits, level):
    return (
        record.forecast(visits, level)
        .select(pl.col("came").is_between("low", "high").mean())
        .item()
    )


def width(record, visits):
    return record.forecast(visits, "clinic").select((pl.col("high") - pl.col("low")).mean()).item()


@pytest.mark.parametrize(("luck", "error"), [(0, 0), (0.15, -0.3), (0.35, 0.3)])
def test_intervals_cover_at_their_stated_rate_on_days_not_seen(luck, error):
    sites = [site(seed, luck, 120, error) for seed in range(10)]
    is_past = pl.col("day") < FIRST + timedelta(60)
    records = [TrackRecord.of(each.filter(is_past)) for each in sites]
    for level in LEVELS:
        rates = [covered(r, s.filter(~is_past), level) for r, s in zip(records, sites, strict=True)]
        assert np.mean(rates) == pytest.approx(COVERAGE, abs=0.03), level


def test_independent_visits_would_not_have_covered():
    visits = site(0, luck=0.35)
    coin_flips = TrackRecord.of(visits).model_copy(update={"spreads": dict.fromkeys(LEVELS, 0)})
    assert covered(coin_flips, visits, "clinic") < 0.7


def test_it_learns_cancellations_to_come_and_the_risks_error():
    record = TrackRecord.of(site(0, luck=0, error=-0.4))
    assert record.called_off == pytest.approx({1: 0.03, 2: 0.06, 3: 0.09}, abs=0.01)
    later = record.forecast(site(1, luck=0, error=-0.4), "clinic")
    assert later["expected"].sum() == pytest.approx(later["came"].sum(), rel=0.01)


def test_further_ahead_than_ever_before_takes_the_furthest_known_share():
    visits = pl.DataFrame({"clinic": 1, "day": FIRST, "days_ahead": 5, "risk": [0.2] * 100})
    (row,) = TrackRecord(called_off={1: 0.0, 3: 0.1}).forecast(visits, "clinic").to_dicts()
    assert (row["booked"], row["expected"]) == (100, pytest.approx(72))


def test_one_strike_does_not_widen_every_interval():
    usual = site(0, luck=0.15)
    on_strike = pl.when(pl.col("day") == FIRST).then(pl.lit("no_show")).otherwise("status")
    before, after = (TrackRecord.of(v) for v in (usual, usual.with_columns(status=on_strike)))
    assert width(after, usual) < 1.15 * width(before, usual)


def test_many_tiny_clinics_do_not_widen_a_large_ones_interval():
    large = site(0, luck=0.15, clinics=1)
    tiny = site(1, luck=0.15, clinics=10, providers=1, each=1).with_columns(pl.col("clinic") + 1)
    alone, among = TrackRecord.of(large), TrackRecord.of(pl.concat([large, tiny]))
    assert width(among, large) < 1.15 * width(alone, large)


def test_days_that_have_only_their_cancellations_teach_nothing():
    visits = site(0, luck=0.15, days=30)
    status = pl.when(pl.col("status") == "cancelled").then("status").otherwise(pl.lit("booked"))
    assert TrackRecord.of(visits.with_columns(status=status)) == TrackRecord()


def test_a_few_days_are_not_trusted_for_the_width():
    record = TrackRecord.of(site(0, luck=0, days=9))
    assert not record.is_established
    assert set(record.spreads.values()) == {UNTRIED_SPREAD}


@pytest.mark.parametrize("risk", [0.0, 0.02, 0.5, 0.98, 1.0])
@pytest.mark.parametrize("count", [1, 5, 400])
def test_an_interval_holds_its_mean_and_only_what_can_happen(risk, count):
    visits = pl.DataFrame({"clinic": 1, "day": FIRST, "days_ahead": 1, "risk": [risk] * count})
    (row,) = TrackRecord().forecast(visits, "clinic").to_dicts()
    assert 0 <= row["low"] <= round(row["expected"]) <= row["high"] <= count
