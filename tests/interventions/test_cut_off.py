from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.urls import reverse

from benchmarks.cut_off import Nights, coverage
from interventions.models import Pilot
from interventions.pilots.cut_off import estimating, views
from interventions.pilots.cut_off.loading import load_chances
from interventions.pilots.lifecycle import stop_pilot
from interventions.reports.periods import Period
from interventions.roles import ANALYST
from risk.labels import SLOT_LOST
from scheduling.models import Appointment, Clinic
from tests.clinic import TODAY, night, past_visits, send, staff, team, visit
from tests.piloting import running

PAGE = "admin:interventions_cutoffestimate_changelist"


def chances(seed=0, **settings):
    return Nights(**settings).chances(np.random.default_rng(seed))


def test_a_known_effect_is_found_though_the_listed_miss_more():
    fits = [estimating.fit(chances(seed, effect=-0.08, visits_a_day=500)) for seed in range(6)]
    # The mean of six has a standard error of about 0.008.
    assert np.mean([fit.effect.value for fit in fits]) == pytest.approx(-0.08, abs=0.025)
    # Some of those who just failed were listed on a later night.
    assert all(0.3 < fit.listing.value < 0.9 for fit in fits)


@pytest.mark.slow
@pytest.mark.parametrize("effect", [-0.08, 0])
def test_the_interval_covers_the_true_effect(effect):
    covered, bias = coverage(Nights(effect), 100)
    assert covered >= 0.89
    assert abs(bias) < 0.015


def test_thin_data_ties_and_lists_with_room_for_all_give_no_estimate():
    assert estimating.fit(chances(days=8)).listing is None
    few_scores = chances().with_columns(pl.col("distance").sign() / 10)
    assert estimating.fit(few_scores).listing is None
    everyone = estimating.fit(chances().with_columns(listed=pl.col("person") % 50 > 0))
    assert everyone.listing is not None
    assert everyone.effect is None


def book_by_risk(clock):
    """Patients p1 to p4, who have missed as many times, for the last day of the window."""
    for n in range(1, 5):
        past = past_visits(f"p{n}", *["no_show"] * n, *["attended"] * (5 - n))
        send(*past, visit(f"a{n}", f"p{n}", "2027-03-15 10:00"))
    team(outreach_capacity=2)


def loaded():
    found = load_chances(list(Clinic.objects.all()), Period(TODAY, TODAY + timedelta(9)), SLOT_LOST)
    ids = dict(Appointment.objects.values_list("pk", "external_id"))
    return sorted(
        (
            row["night"].day,
            ids[row["appointment"]],
            row["distance"] > 0,
            row["listed"],
            row["missed"],
        )
        for row in found.to_dicts()
    )


@pytest.mark.django_db
def test_a_visit_has_a_chance_each_night_until_it_is_listed(clock):
    book_by_risk(clock)
    night()
    send(visit("a4", "p4", "2027-03-15 10:00", "cancelled"))
    clock.move_to("2027-03-11 06:00")
    night()
    assert loaded() == []

    clock.move_to("2027-03-16 06:00")
    send(visit("a1", "p1", "2027-03-15 10:00", "no_show"))
    assert loaded() == [
        (10, "a1", False, False, True),
        (10, "a2", False, True, False),
        (10, "a3", True, True, False),
        (10, "a4", True, True, False),
        (11, "a1", False, False, True),
        (11, "a2", True, True, False),
    ]


@pytest.mark.django_db
def test_replays_and_days_under_a_pilot_do_not_count(clock):
    book_by_risk(clock)
    night()
    clock.move_to("2027-03-16 06:00")
    night(day=TODAY + timedelta(days=1))
    pilot = running()
    stop_pilot(pilot, "No staff", at_once=True, by="test")
    assert {day for day, *_ in loaded()} == {10}
    Pilot.objects.update(started_at=pilot.started_at - timedelta(days=4))
    assert loaded() == []


@pytest.mark.django_db
def test_the_page_refuses_thin_data(client, clock):
    book_by_risk(clock)
    client.force_login(staff("anders", ANALYST))
    assert "Too little data" in client.get(reverse(PAGE)).text
    night()
    clock.move_to("2027-03-16 06:00")
    client.force_login(staff("again", ANALYST))
    assert "2 above it and 2 below" in client.get(reverse(PAGE)).text


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        ({}, "Calls seem to prevent misses"),
        ({"missed": pl.col("appointment") % 5 == 0}, "No clear effect"),
        ({"baseline": pl.col("baseline") + (pl.col("distance") > 0) / 10}, "not alike"),
    ],
)
def test_the_page_claims_no_more_than_its_checks_allow(client, clock, monkeypatch, spoil, says):
    send(visit())
    found = chances(effect=-0.08, visits_a_day=1000).with_columns(unknown=False, **spoil)
    monkeypatch.setattr(views, "load_chances", lambda *_: found)
    client.force_login(staff("anders", ANALYST))
    assert says in client.get(reverse(PAGE)).text
