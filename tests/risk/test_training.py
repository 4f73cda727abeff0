import csv
from datetime import date

import polars as pl
import pytest
from django.apps import apps
from django.core.management import CommandError
from django.utils import timezone

from interventions.models import Run
from interventions.teams import adopt_new_clinics
from interventions.windows import team_horizons
from risk.labels import NHS_DNA, SLOT_LOST
from risk.learning.examples import calendar_days, training_examples
from risk.loading import load_everything
from risk.models import Drift, PolicyChoice, Score, Training
from risk.reasons import explain, stored_features
from scheduling.models import Appointment, AuditEntry
from scheduling.simulation.loading import load_simulation
from scheduling.simulation.system import simulate
from tests.clinic import (
    SHARED_DATA,
    TODAY,
    at,
    command,
    load_simulated,
    needs_shared_data,
    night,
    past_visits,
    rolled_back,
    send,
    visit,
)

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def predictions(path, *options):
    figures = command("backtest", *options, "--predictions", path, "--json")
    with path.open() as file:
        return figures, {row["appointment_id"]: float(row["risk"]) for row in csv.DictReader(file)}


def test_with_too_little_data_the_clinic_still_gets_a_list_and_is_told_why():
    send(visit(), visit("a2", "p2"), *past_visits("p2", "no_show", "no_show"))
    assert "smoothed miss rate" in command("train")
    assert "1,000 past visits" in Training.objects.get().note
    report = command("nightly", "--json")
    assert (report["outreach"], "no trained model" in report["notes"][0]) == (2, True)
    score = Score.objects.get(appointment__external_id="a2")
    assert explain([score])[score.pk].reasons == ["Missed 2 of their last 2 appointments"]


def test_an_empty_system_trains_nothing_and_succeeds():
    assert command("train", "--json")["trained"] is False


def test_training_mirrors_the_working_day_horizons_of_scoring():
    send(*(visit(f"a{n}", f"p{n}", "2027-03-08 10:00", "attended") for n in range(6)))
    adopt_new_clinics()
    examples = training_examples(load_everything(SLOT_LOST), timezone.now(), team_horizons)
    assert sorted(examples.features["days_ahead"]) == [3, 3, 4, 4, 5, 5]


def test_a_visit_booked_after_its_horizon_helps_to_fit_but_is_no_example():
    send(
        visit("early", "p1", "2027-03-08 10:00", "attended"),
        visit("late", "p2", "2027-03-08 10:00", "no_show", booked_at="2027-03-06 09:00"),
        visit("same day", "p3", "2027-03-08 10:00", "attended", booked_at="2027-03-08 09:00"),
        visit("next day", "p4", "2027-03-09 10:00", "attended"),
    )
    examples = training_examples(load_everything(SLOT_LOST), timezone.now(), calendar_days(3))
    assert examples.missed.tolist() == [0, 0]
    assert examples.booked_late.features["days_ahead"].to_list() == [1]
    # It goes with its own day, so a model is never fitted on the days that it is tried on.
    assert examples[:1].without(["age"]).training_set.missed.tolist() == [0, 1]
    assert examples[1:].training_set.missed.tolist() == [0]


def test_a_visit_called_off_before_its_horizon_is_not_taken_for_a_late_booking():
    called_off = {"changed_by": "patient", "changed_at": "2027-03-07 15:00"}
    send(visit("a1", "p1", "2027-03-08 10:00", "cancelled", **called_off))
    history = load_everything(SLOT_LOST)
    assert training_examples(history, timezone.now(), calendar_days(1)).missed.tolist() == [1]
    examples = training_examples(history, timezone.now(), calendar_days(0))
    assert (len(examples), len(examples.booked_late)) == (0, 0)


@pytest.mark.slow
def test_each_moment_uses_the_latest_model_whose_data_ends_by_then():
    load_simulated()
    now = command("train", "--json")
    earlier = command("train", "--as-of", "2027-03-01", "--json")
    assert (now["promoted"], earlier["promoted"]) == (True, False)
    assert earlier["last_day"] < "2027-03-01"
    for day, model in [
        ("2027-02-26", None),
        ("2027-03-01", earlier["model"]),
        (TODAY, now["model"]),
    ]:
        command("nightly", "--date", day)
        assert set(Run.objects.filter(date=day).values_list("model", flat=True)) == {model}
    with pytest.raises(CommandError, match="not begun"):
        command("train", "--as-of", "2027-03-11")


@pytest.mark.slow
def test_a_model_records_the_policy_it_learned():
    load_simulated()
    lost = command("train", "--json")
    PolicyChoice.objects.create(policy=NHS_DNA.key)
    dna = command("train", "--json")
    assert (lost["policy"], dna["policy"]) == ("slot_lost/1", "nhs_dna/1")
    assert dna["misses"] < lost["misses"]


def test_a_score_and_its_reasons_are_reproduced_a_month_later(clock):
    load_simulated()
    command("train")
    command("nightly")
    scores = list(Score.objects.all())
    reasons = explain(scores)
    assert len({reason for some in reasons.values() for reason in some.reasons}) > 10

    clock.advance(days=30)
    command("train")
    scores = list(Score.objects.all())
    assert explain(scores) == reasons
    again = scores[0].model.predictor.risk(stored_features(scores), scores[0].drift)
    assert list(again) == pytest.approx([score.risk for score in scores], abs=1e-9)


@pytest.mark.slow
def test_the_night_follows_a_rising_miss_rate_between_trainings(clock):
    load_simulated()
    command("train")
    command("nightly")
    unlisted = Appointment.objects.filter(decisions__queue="standard")
    clock.move_to("2027-03-16 12:00")
    missed = [{"appointment_id": each.external_id, "status": "no_show"} for each in unlisted]
    send(*missed, source="simulated")
    command("nightly")
    assert Drift.objects.get(day="2027-03-10").log_odds == 0
    assert Score.objects.latest("pk").drift == Drift.objects.get(day="2027-03-16").log_odds > 0.5


@pytest.mark.slow
def test_days_whose_attendances_are_late_do_not_move_the_risks(clock):
    load_simulated()
    command("train")
    command("nightly")
    unlisted = list(Appointment.objects.filter(decisions__queue="standard").order_by("pk"))
    clock.move_to("2027-03-16 12:00")
    send(
        *({"appointment_id": a.external_id, "status": "no_show"} for a in unlisted[::4]),
        source="simulated",
    )
    command("nightly")
    assert Drift.objects.get(day="2027-03-16").log_odds == 0


class TestBacktest:
    PERIOD = ("--from", "2027-02-22", "--to", "2027-03-05")

    def test_it_scores_what_was_booked_and_standing_at_each_moment(self, tmp_path):
        day = {"start": "2027-03-08 10:00", "status": "no_show"}
        cancelled = {**day, "status": "cancelled"}
        send(
            visit("in time", **day, booked_at="2027-03-04 23:59"),
            visit("too late", **day, booked_at="2027-03-05 00:00"),
            visit("undated", **day, booked_at=None),
            visit("walk-in", **day, booked_at=None, walk_in=True),
            visit("gone", **cancelled, changed_at="2027-03-04 12:00"),
            visit("going", **cancelled, changed_at="2027-03-06 12:00"),
        )
        figures, risks = predictions(tmp_path / "p.csv", "--from=2027-03-08", "--to=2027-03-08")
        assert set(risks) == {"in time", "undated", "going"}
        assert (figures["labelled"], figures["auroc"]) == (2, None)
        assert AuditEntry.objects.get(action="exported").patients.get().external_id == "p1"

    @pytest.mark.slow
    def test_it_changes_no_data_and_writes_its_report(self, tmp_path):
        load_simulated()
        before = {model: model.objects.count() for model in apps.get_models()}
        report = tmp_path / "report.html"
        figures = command(
            "backtest", *self.PERIOD, "--retrain-every=7", "--report", report, "--json"
        )
        assert {model: model.objects.count() for model in apps.get_models()} == before
        assert [m["data_until"][:10] for m in figures["trainings"]] == ["2027-02-19", "2027-02-26"]
        assert f"{figures['auroc']:.3f}" in report.read_text()

    @pytest.mark.slow
    def test_outcomes_after_a_moment_do_not_reach_its_scores(self, tmp_path):
        rows = simulate(6000, 2, 1, TODAY)
        later = (pl.col("start") > "2027-02-25") & (pl.col("status") == "attended")
        altered = rows.with_columns(
            status=pl.when(later).then(pl.lit("no_show")).otherwise("status"),
            arrived_at=pl.when(~later).then("arrived_at"),
        )
        risks = []
        for version in (rows, altered):
            with rolled_back():
                load_simulation(version, by="test")
                risks.append(predictions(tmp_path / "p.csv", *self.PERIOD)[1])
        unaffected = set(rows.filter(pl.col("start") < "2027-02-28")["appointment_id"]) & set(
            risks[0]
        )
        assert len(unaffected) > 200
        assert all(risks[0][id] == pytest.approx(risks[1][id], abs=1e-6) for id in unaffected)
        assert risks[0] != pytest.approx(risks[1], abs=0.01)

    def test_a_period_with_no_visits_is_an_error(self):
        with pytest.raises(CommandError, match="No visit"):
            command("backtest", *self.PERIOD)


@needs_shared_data
@pytest.mark.slow
def test_the_main_job_on_real_data():
    file = SHARED_DATA / "vitoria-2016.csv.gz"
    report = command("import_appointments", file, "--profile", "kaggle-vitoria", "--json")
    assert (report["rows"], report["created"]) == (110_527, 110_527)
    assert Appointment.objects.filter(status="no_show").count() == 22_319

    figures = command(
        "backtest", "--from=2016-06-01", "--to=2016-06-08", "--horizon-days=3", "--json"
    )
    assert (figures["scored"], round(figures["miss_rate"], 3)) == (13_244, 0.272)
    assert figures["auroc"] > 0.595

    model = command("train", "--as-of", "2016-05-30", "--json")["model"]
    run = night("JARDIM CAMBURI", date(2016, 5, 30))
    assert (run.model_id, run.outreach, run.moment) == (
        model,
        30,
        at("2016-05-30", "America/Sao_Paulo"),
    )
