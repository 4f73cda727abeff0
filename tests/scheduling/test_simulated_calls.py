from datetime import timedelta

import polars as pl
import pytest

from scheduling.simulation.system import make_system, simulate
from scheduling.simulation.world import ZONE
from tests.clinic import TODAY, at

NOW = at(f"{TODAY} 00:00", ZONE)
LOST = pl.col("status").is_in(["no_show", "late_not_seen"]) | (
    (pl.col("status") == "cancelled")
    & (pl.col("changed_at").str.head(10) == pl.col("start").str.head(10))
)


@pytest.fixture(scope="module")
def system():
    return make_system(20_000, 3, 0, TODAY)


def past(system):
    return system.truth.filter(pl.col("day") < TODAY)


def calling(system, days_before):
    days = past(system).select("appointment_id", "day").rows()
    return system.called(
        {id: at(f"{day} 09:00", ZONE) - timedelta(days_before) for id, day in days}
    )


def lost(system):
    return set(system.export(NOW).filter(LOST)["appointment_id"])


def test_without_calls_it_is_the_usual_simulation(system):
    assert system.called({}).export(NOW).equals(simulate(20_000, 3, 0, TODAY))


def test_the_truth_tells_what_the_diary_shows_with_calls_and_without(system):
    assert lost(system) == set(past(system).filter("would_miss")["appointment_id"])
    with_calls = calling(system, days_before=3)
    assert lost(with_calls) == set(past(system).filter("would_miss_if_called")["appointment_id"])
    assert with_calls.truth.equals(system.truth)


def test_two_in_three_are_reached_and_only_they_change(system):
    truth = past(system)
    assert 0.62 < truth["picks_up"].mean() < 0.71
    assert truth.filter("would_miss")["picks_up"].mean() < truth["picks_up"].mean()
    changed = (
        calling(system, 3)
        .export(NOW)
        .join(system.export(NOW), ["appointment_id", "status"], "anti")
    )
    assert set(changed["status"]) == {"attended", "cancelled"}
    assert changed.join(truth, "appointment_id")["picks_up"].all()


def test_the_effect_varies_as_the_stated_risks_say(system):
    truth = past(system).filter("would_miss")
    kept = pl.col("risk_if_called") / pl.col("risk")
    thirds = truth.group_by(third=kept.rank("ordinal") * 3 // (pl.len() + 1)).agg(
        stated=kept.mean(), found=pl.mean("would_miss_if_called")
    )
    assert (thirds["stated"] - thirds["found"]).abs().max() < 0.06
    assert thirds["found"].max() - thirds["found"].min() > 0.25


def test_a_call_after_the_visit_changes_nothing(system):
    assert calling(system, days_before=-1).export(NOW).equals(system.export(NOW))


def test_the_news_brings_an_earlier_export_up_to_date(system):
    earlier = NOW - timedelta(days=9)
    news = system.export(NOW, since=earlier)
    updated = pl.concat([system.export(earlier), news]).unique("appointment_id", keep="last")
    assert updated.sort("appointment_id").equals(system.export(NOW).sort("appointment_id"))
    assert len(news) < len(updated) / 5


def test_the_true_risk_allows_for_what_confirmations_have_shown(system):
    visits = system.visits.filter("uses_portal", ~pl.col("walk_in"), pl.col("called_off").is_null())
    visits = visits.with_columns(
        moment=(pl.col("day") - timedelta(1)).cast(pl.Datetime).dt.replace_time_zone(ZONE)
    )
    rows = visits.with_columns(best=system.risks_at(visits))
    groups = rows.group_by(pl.col("best") < pl.col("risk")).agg(
        given=pl.mean("best"), before=pl.mean("risk"), found=pl.mean("would_miss")
    )
    assert (groups["given"] - groups["found"]).abs().max() < 0.01
    assert (groups["before"] - groups["found"]).abs().min() > 0.015
