import random
from datetime import date, timedelta

import pytest
from django.utils import timezone
from polars.testing import assert_frame_equal

from risk import backtesting
from risk.baselines import compute_baselines
from risk.features import FAMILIES, compute_features
from risk.labels import SLOT_LOST
from risk.loading import load_everything
from risk.models import Score
from risk.reasons import stored_features
from scheduling.merges import merge_patients, undo_merge
from scheduling.models import Appointment, Clinic, Patient, PatientMerge
from scheduling.statuses import Status
from tests.clinic import (
    TODAY,
    appointment,
    at,
    command,
    exported,
    load_simulated,
    night,
    past_visits,
    patient,
    send,
    visit,
)

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def everything_as_of(moment):
    history = load_everything(SLOT_LOST)
    clinics = list(Clinic.objects.values_list("pk", flat=True))
    visits = history.awaited_between(clinics, date.min, date.max, moment)
    features = compute_features(history, visits)
    baselines = compute_baselines(history, visits, features)
    return features.hstack(baselines).with_columns(visits["appointment"]).sort("appointment")


def values(id="a1"):
    return (
        everything_as_of(timezone.now()).filter(appointment=appointment(id).pk).row(0, named=True)
    )


def test_history_features_count_what_happened():
    send(
        *past_visits("p1", "no_show", "attended_late", "attended", "booked", "no_show"),
        visit("gave notice", start="2027-03-01 10:00", status="cancelled", changed_by="patient")
        | {"changed_at": "2027-02-20 10:00"},
        visit(birth_date="1987-03-11", booked_at="2027-02-17 16:10"),
        visit("same day", start="2027-03-11 11:00", booked_at="2027-02-17 16:12"),
        visit("later", start="2027-04-01 10:00"),
    )
    expected = {
        "misses": 2,
        "kept": 2,
        "missed_last": 1,
        "last_3": "MKK",
        "late_arrivals": 1,
        "timely_cancellations": 1,
        "late_cancellations": 0,
        "days_since_miss": 7,
        "days_since_visit": 21,
        "lead_days": 22,
        "days_ahead": 1,
        "other_bookings": 2,
        "others_that_day": 1,
        "booked_together": 1,
        "booked_at_visit": 1,
        "booking_hour": pytest.approx(16 + 10 / 60),
        "weekday": "4",
        "hour": 10,
        "age": 40,
        "clinic_miss_rate": pytest.approx((2 + 10 * 0.15) / 14),
        "miss_rate": pytest.approx((2 + 10 * 0.25) / 14),
    }
    found = values()
    assert {name: found[name] for name in expected} == expected


def test_batches_are_the_clinics_bookings_for_that_day_made_at_about_the_same_time():
    times = ["09:00:10", "09:00:40", "09:04:00", "09:30:00", "11:00:00"]
    send(
        *(visit(f"a{n}", f"p{n}", booked_at=f"2027-03-01 {t}") for n, t in enumerate(times, 1)),
        visit("other day", start="2027-03-12 10:00", booked_at="2027-03-01 09:00:10"),
        visit("untimed", booked_at=None),
    )
    names = ("booked_in_minute", "booked_in_batch", "booked_in_hour")
    assert [values()[name] for name in names] == [2, 3, 4]
    assert [values("untimed")[name] for name in names] == [None] * 3


def test_last_minute_bookings_have_a_rate_apart_from_the_clinics():
    send(visit(), visit("a2", "p2", "2027-03-08 10:00", "no_show", booked_at="2027-03-07"))
    assert values()["clinic_miss_rate"] == pytest.approx(0.15)
    assert values()["last_minute_excess"] == pytest.approx((1 + 10 * 0.15) / 11 - 0.15)


def test_weekday_and_hour_are_the_clinics_own():
    send(visit(start="2027-03-12T02:00:00Z"), zone="America/Chicago")
    assert (values()["weekday"], values()["hour"]) == ("4", 20)


def test_a_booking_with_no_booking_time_feeds_no_lead_time_or_pending_count():
    send(visit(booked_at=None), visit("a2", start="2027-03-12 10:00"))
    assert (values()["lead_days"], values()["other_bookings"]) == (None, 1)
    assert values("a2")["other_bookings"] == 0


def test_visits_with_no_patient_id_share_no_history():
    send(*past_visits("x", "no_show", patient_id=None), visit(patient=None))
    assert values()["misses"] == 0


def test_sex_and_ethnicity_are_not_inputs():
    send(visit(sex="f", ethnicity="A"), visit("a2", "p2", sex="m", ethnicity="B"))
    assert values() | {"appointment": 0} == values("a2") | {"appointment": 0}


def test_merged_records_share_history_until_the_merge_is_undone():
    send(visit(), *past_visits("p2", "no_show"), *past_visits("p3", "no_show", "no_show"))
    first = merge_patients(patient("p1"), patient("p2"), by="test")
    merge_patients(patient("p2"), patient("p3"), by="test")
    assert values()["misses"] == 3
    undo_merge(first, by="test")
    assert values()["misses"] == 0


class TestBaseline:
    def test_it_is_a_posterior_with_older_visits_fading(self):
        old = [
            visit(
                f"old{year}",
                start=f"{year}-06-01 10:00",
                status="no_show",
                booked_at=f"{year}-01-05",
            )
            for year in (2024, 2025)
        ]
        send(visit(), *old, *past_visits("p1", "no_show", "attended"))
        prior = (1 + 10 * 0.15) / 12
        assert values()["baseline"] == pytest.approx((1.75 + 10 * prior) / (2.75 + 10))
        assert values()["baseline_visits"] == 4

    def test_visits_booked_too_late_to_be_scored_do_not_count(self):
        send(
            visit(),
            visit("a2", start="2027-03-08 10:00", status="attended", booked_at="2027-03-07"),
        )
        assert values()["baseline_visits"] == 0

    def test_a_listed_visit_counts_in_history_but_not_in_the_baseline(self, clock):
        send(visit("listed"), visit(start="2027-04-01 10:00"))
        night()
        clock.advance(days=2)
        send({"appointment_id": "listed", "status": "no_show"})
        assert (values()["misses"], values()["baseline_visits"]) == (1, 0)


def later_fact(rng, rows, patients):
    row = rng.choice(rows)
    soon = f"{TODAY + timedelta(rng.randint(-9, 9))} {rng.randint(8, 16)}:00"
    change = rng.choice(
        [
            {"status": rng.choice(Status.values), "changed_by": "patient", "changed_at": soon},
            {"start": soon},
            {"booked_at": "2026-12-01 09:00"},
            {"patient_id": rng.choice(rows)["patient_id"]},
            {"clinic": rng.choice(rows)["clinic"], "visit_type": "Other", "duration_minutes": 45},
            {"birth_date": "2001-01-01", "walk_in": True, "age": 3},
            {"household_id": rng.choice(rows)["household_id"], "insurance": "new", "copay": 7},
            {
                "portal_login_at": soon,
                "bounced_at": "2027-01-20 09:00",
                "confirmed_at": "2027-01-20 09:00",
            },
            {**row, "appointment_id": f"new{rng.random()}", "start": soon},
        ]
    )
    if rng.random() < 0.15 and (pair := rng.sample(patients, 2))[0] not in pair[1].records():
        merge_patients(*Patient.objects.filter(pk__in=[each.pk for each in pair]), by="test")
    if rng.random() < 0.1 and (merge := PatientMerge.objects.filter(known_until=None).first()):
        undo_merge(merge, by="test")
    return {"appointment_id": row["appointment_id"], **change}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_no_fact_learned_later_changes_a_feature(clock, seed):
    rng = random.Random(seed)
    load_simulated(500, 2, seed)
    # Weeks-late news of a visit is history, which is backdated by design.
    rows = [
        row
        for row in exported().values()
        if row["status"] != "booked" or row["start"] > str(TODAY - timedelta(9))
    ]
    seen = {moment: everything_as_of(moment) for moment in (at("2027-02-01"), at("2027-03-05"))}
    for _ in range(3):
        moment = timezone.now()
        seen[moment] = everything_as_of(moment)
        clock.advance(hours=rng.randint(1, 20))
        facts = [later_fact(rng, rows, list(Patient.objects.order_by("pk"))) for _ in range(40)]
        receipt = send(*facts, source="simulated", zone=None)
        assert receipt.counts["updated"] > 10
        night(Clinic.objects.first().name)

        assert not everything_as_of(timezone.now()).equals(seen[moment])
        for earlier, features in seen.items():
            assert len(features) > 20
            assert_frame_equal(everything_as_of(earlier), features, check_exact=True)


@pytest.mark.slow
def test_the_night_and_the_backtest_compute_equal_features_for_the_same_moment(clock, monkeypatch):
    load_simulated(6000, 3)
    frequent = Appointment.objects.filter(day="2027-03-11", status="booked").order_by("pk")
    merge_patients(frequent[0].patient, Patient.objects.order_by("pk")[0], by="test")
    clock.move_to("2027-03-12 12:00")
    # Corrected afterwards, so only its former version is at this clinic on this day.
    moved_away = {
        "appointment_id": frequent[1].external_id,
        "clinic": "Elsewhere",
        "patient_id": "x",
    }
    send(moved_away, source="simulated", zone=None)
    command("nightly", "--date", "2027-03-11")
    command("nightly", "--date", "2027-03-10")

    seen = []

    def watched(history, visits):
        features = compute_features(history, visits)
        seen.append(features.with_columns(visits["appointment"], visits["moment"]))
        return features

    monkeypatch.setattr(backtesting, "compute_features", watched)
    for day, horizon in [("2027-03-11", 1), ("2027-03-12", 1), ("2027-03-15", 4)]:
        command("backtest", "--from", day, "--to", day, "--horizon-days", horizon)
        backtest = seen.pop().sort("appointment")
        scores = Score.objects.filter(appointment__day=day, scored_at=backtest["moment"][0])
        scores = list(scores.order_by("appointment"))
        assert [score.appointment_id for score in scores] == backtest["appointment"].to_list()
        assert len(scores) > 50
        expected = backtest.drop("appointment", "moment")
        assert stored_features(scores).select(expected.columns).rows() == expected.rows()


def test_the_sequence_and_habits_tell_when_the_misses_came():
    statuses = ["attended", "no_show", "no_show", "attended", "no_show"]
    wednesdays = past_visits("p1", *statuses, provider="Dr A", arrived_at=None)
    monday = visit("monday", start="2026-10-05 15:00", status="attended_late", provider="Dr B")
    send(*wednesdays, monday | {"booked_at": "2026-09-01", "arrived_at": "2026-10-05 15:20"})
    send(visit(start="2027-03-17 10:30", provider="Dr A", usual_provider="dr a"))
    found = values()
    assert (found["last_3"], found["last_5"]) == ("MKM", 0.5 + 0.125 + 0.0625)
    assert (found["visits_3_months"], found["visits_6_months"]) == (5, 6)
    for alike in ("provider", "weekday", "time_of_day"):
        assert (found[f"same_{alike}_misses"], found[f"same_{alike}_visits"]) == (3, 5)
    # After a miss, this patient has missed once and come once.
    markov = (1 + 10 * found["lifetime_miss_rate"]) / 12
    assert found["markov_excess"] == pytest.approx(markov - found["clinic_miss_rate"], abs=1e-6)
    assert (found["usual_minutes_late"], found["own_doctor"]) == (20, 1)


def test_the_household_is_the_others_in_it_and_the_night_loads_them():
    elsewhere = past_visits("p2", "no_show", "no_show", household_id="h", clinic="South")
    send(visit(household_id="h"), *elsewhere, *past_visits("p1", "attended", clinic="South"))
    send(*past_visits("p3", "attended", household_id="h", clinic="East"), source="another system")
    night()
    expected = (2 + 10 * 0.15) / 12 - 0.15
    assert Score.objects.get().features["household_excess"] == pytest.approx(expected)


def test_engagement_counts_logins_bounces_and_confirmations():
    past = past_visits(
        "p1", "attended", confirmed_at="2027-03-01 09:00", bounced_at="2027-02-01 09:00"
    )
    send(*past, visit(portal_login_at="2027-02-28 05:00"))
    expected = {"days_since_login": 10, "bounces": 1, "past_confirmations": 1, "confirmed": 0}
    assert {name: values()[name] for name in expected} == expected


def test_a_move_remembers_who_made_it():
    send(
        visit(),
        visit("old", status="rescheduled", changed_by="patient"),
        visit("new", rescheduled_from="old"),
    )
    send(visit(start="2027-03-18 10:00", changed_by="clinic"))
    assert (values()["moved_by"], values("new")["moved_by"]) == ("clinic", "patient")


def test_holidays_and_ramadan_apply_only_where_the_clinic_says():
    send(visit(start="2027-03-30 10:00"), visit("a2", start="2028-02-10 10:00"))
    assert (values()["after_holiday"], values("a2")["in_ramadan"]) == (None, None)
    Clinic.objects.update(country="GB", region="ENG", observes_ramadan=True)
    assert [values()[name] for name in ("before_holiday", "after_holiday", "in_ramadan")] == [
        0,
        1,
        0,
    ]
    assert values("a2")["in_ramadan"] == 1


@pytest.mark.parametrize("rich", [True, False])
def test_every_topic_can_word_any_visit(rich):
    load_simulated(1500, 2) if rich else send({"start": "2027-03-11", "status": "booked"})
    for row in everything_as_of(timezone.now()).iter_rows(named=True):
        words = [topic.wording(row) for family in FAMILIES for topic in family.topics]
        assert all("None" not in text and "%(" not in text for text in words if text)
