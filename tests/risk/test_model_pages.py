import pytest
from django.utils import timezone

from interventions import tasks
from risk.learning import gate
from risk.models import RiskModel, Score, Training
from risk.reasons import _in_words, explain
from tests.clinic import command, load_simulated, staff

pytestmark = [pytest.mark.django_db, pytest.mark.slow]


@pytest.fixture
def first(db, clock):
    load_simulated(5000, 2)
    return RiskModel.objects.get(pk=command("train", "--as-of=2027-02-24", "--json")["model"])


def in_use():
    return RiskModel.objects.in_use_at(timezone.now())


def page(model):
    return f"/admin/risk/riskmodel/{model.pk}/change/"


def test_one_click_rolls_back_and_the_schedule_respects_it(first, client):
    assert command("train", "--json")["judged_against"][0] == "the model in use"
    second = in_use()
    client.force_login(staff())
    assert client.post(page(second)).status_code == 403

    client.force_login(staff("admin", "Administrator"))
    assert f"Roll back to {first}" in client.get(page(second)).text
    assert "Rolled back 10 March 2027" in client.post(page(second), follow=True).text
    tasks.retrain_if_due()
    assert (in_use(), Training.objects.count()) == (first, 2)
    client.post(page(second), {"reinstate": ""})
    assert in_use() == second


def test_a_refused_model_is_kept_with_its_evidence_but_never_used(first, client, monkeypatch):
    monkeypatch.setattr(gate, "SLOPES", (5, 6))
    assert f"Refused. Calibration slope. {first} stays in use." in command("train")
    refused = RiskModel.objects.latest("pk")
    client.force_login(staff("admin", "Administrator"))
    assert (
        "Failed its check: Calibration slope"
        in client.post(page(refused), {"reinstate": ""}, follow=True).text
    )
    assert in_use() == first
    assert "ALERT Last training: Refused" in command("monitor")


def test_the_download_is_the_page_in_one_file_that_loads_nothing(first, client):
    client.force_login(staff("admin", "Administrator"))
    shown, file = client.get(page(first)).text, client.get(page(first) + "?download").text
    headings = ["Against simple rules", "Fairness", "Checks before use", "Model card", "<polyline"]
    assert all(words in shown and words in file for words in [*headings, "Simulated data"])
    assert not any(loader in file for loader in ("<script", "<link", "src=", "url("))


def test_reasons_never_repeat_an_extra_column():
    values = {"extra_alcoholism": "1", "extra_smoker": "0"}
    assert _in_words(values, dict.fromkeys(values, 1.0)) == [
        "Other details from the scheduling system"
    ]


def test_reasons_say_whether_the_risk_is_the_patients_or_the_bookings(first):
    command("nightly")
    scores = list(Score.objects.all())
    explanations = explain(scores)

    def mean(feature, origin):
        chosen = [s.features[feature] for s in scores if explanations[s.pk].comes_from == origin]
        return sum(chosen) / len(chosen)

    assert mean("lifetime_excess", "patient") > mean("lifetime_excess", "booking")
    assert mean("lead_days", "booking") > mean("lead_days", "patient")
    assert all(0 < score.late_cancellation_risk < score.risk for score in scores)
