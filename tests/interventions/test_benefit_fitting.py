from uuid import uuid4

import pytest
from django.contrib.auth.models import User

from interventions.benefit.fitting import CannotFit, fit_benefit_model, needs_of, store
from interventions.benefit.loading import load_randomised
from interventions.models import BenefitModel, Enrolment, Pilot
from risk.labels import NHS_DNA
from risk.models import PolicyChoice
from scheduling import jobs
from scheduling.merges import merge_patients
from tests.benefiting import lived_pilot, stored_model
from tests.clinic import command, night, patient, send, staff, team, visit
from tests.piloting import book, in_arm, running

pytestmark = pytest.mark.usefixtures("db", "clock")
PAGE = "/admin/interventions/benefitmodel/"


@pytest.fixture
def admin(client, db, monkeypatch):
    monkeypatch.setattr(jobs, "_send", jobs.run_job)
    client.force_login(User.objects.create_superuser("admin"))
    return client


@pytest.fixture
def pilot(db, clock):
    book(10)
    pilot = running(one_control_in=5)
    night()
    return pilot


def outcome(n, status, **more):
    return visit(f"a{n}", f"p{n}", "2027-03-18 10:00", status, **more)


def all_come(clock):
    clock.move_to("2027-03-19 06:00")
    send(*(outcome(n, "attended") for n in range(10)))


def test_an_early_cancellation_counts_as_no_miss_once_its_day_is_over(pilot, clock):
    send(outcome(0, "cancelled", changed_by="patient", changed_at="2027-03-10 06:00"))
    assert load_randomised().visits.is_empty()
    clock.move_to("2027-03-19 06:00")
    send(outcome(1, "no_show"), outcome(2, "attended"))
    found = load_randomised()
    assert sorted(found.visits["missed"]) == [False, False, True]
    assert found.left_out == {"no outcome is recorded": 7}


def test_each_visit_comes_with_its_arm_its_pilots_odds_and_its_features_at_enrolment(pilot, clock):
    all_come(clock)
    trial = load_randomised().as_trial()
    called = {patient(who).pk for who in in_arm(pilot, "call")}
    assert set(trial.visits.filter("called")["person"]) == called
    assert trial.visits["chance"].to_list() == [0.8] * 10
    stored = Enrolment.objects.order_by("score").values_list("score__features", flat=True)
    assert trial.features["misses"].to_list() == [each["misses"] for each in stored]
    assert not {"sex", "ethnicity"} & set(trial.features.columns)


def test_a_visit_enrolled_after_the_arm_could_have_acted_is_left_out(pilot, clock):
    send(*(visit(f"b{n}", f"p{n}", "2027-03-26 10:00") for n in range(10)))
    clock.move_to("2027-03-17 06:00")
    night()
    all_come(clock)
    clock.move_to("2027-03-27 06:00")
    found = load_randomised()
    assert len(found.visits) == 10
    assert found.left_out == {"they were enrolled after their patient already had an arm": 10}


def test_a_patient_merged_across_the_arms_is_left_out(pilot, clock):
    all_come(clock)
    merge_patients(*(patient(in_arm(pilot, arm)[0]) for arm in ("call", "control")), by="test")
    assert len(load_randomised().visits) == 8


def test_a_pilot_under_another_policy_is_left_out(pilot, clock):
    all_come(clock)
    PolicyChoice.objects.create(policy=NHS_DNA.key)
    assert load_randomised().left_out == {"their pilot counted misses another way": 10}


def test_with_no_pilot_the_page_the_button_and_the_command_say_what_is_lacking(
    admin, django_capture_on_commit_callbacks
):
    page = admin.get(PAGE).text
    assert "Too little randomised data so far" in page
    assert "Compare benefit with risk" not in page
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(f"{PAGE}fit/", {"key": uuid4()})
    assert "Randomised patients: 0/2,000." in admin.get(PAGE).text
    assert command("fit_benefit", "--json")["fitted"] is False
    assert not BenefitModel.objects.exists()


def test_a_damaged_model_can_be_replaced_without_waiting_for_new_visits(pilot, admin):
    stored_model()
    assert needs_of(load_randomised())[-1].name == "new_visits"
    BenefitModel.objects.update(stored_study="")
    assert "new_visits" not in [need.name for need in needs_of(load_randomised())]
    assert "model is damaged" in admin.get(PAGE).text


def test_two_people_who_compare_at_once_make_one_model(pilot, clock):
    all_come(clock)
    seen = load_randomised()
    with pytest.raises(CannotFit, match="Someone else"):
        store(stored_model().study, seen, by="test")


def test_the_page_switches_a_team_on_and_back(admin):
    book(1)
    model = stored_model()
    assert "Ranking by benefit won" in admin.get(PAGE).text
    on = admin.post(f"{PAGE}teams/{team().pk}/use/{model.pk}/", follow=True)
    assert ("Go back to risk" in on.text, team().benefit_model) == (True, model)

    loser = stored_model("no effect")
    page = admin.post(f"{PAGE}teams/{team().pk}/use/{loser.pk}/", follow=True).text
    for words in ("Nothing was changed", "Keep ranking by risk", "Fell back to risk"):
        assert words in page
    assert "Ranking by benefit won" in admin.get(f"{PAGE}{model.pk}/").text
    admin.post(f"{PAGE}teams/{team().pk}/use/risk/")
    assert team().benefit_model is None


def test_a_supervisor_cannot_switch_their_team(client):
    book(1)
    model = stored_model()
    client.force_login(staff("lead", "Supervisor"))
    assert client.post(f"{PAGE}teams/{team().pk}/use/{model.pk}/").status_code == 403


@pytest.mark.slow
def test_from_a_real_pilot_to_a_win_that_cannot_be_asked_for_twice(clock):
    lived_pilot(clock)
    figures = command("fit_benefit", "--json")
    assert (figures["won"], figures["look"]) == (True, 1)
    # The old are half of the round, and a call lowers their risk from 40% to 5%.
    assert figures["prevented"]["benefit"]["value"] == pytest.approx(35, abs=11)
    study = BenefitModel.objects.get().study
    assert max(study.influences, key=study.influences.get) == "age"
    young, old = study.shifts["age"]
    assert young.by_benefit < 0.1 < old.by_risk < young.by_risk < 0.9 < old.by_benefit
    assert Pilot.objects.get().looks.count() == 1
    with pytest.raises(CannotFit, match="Visits since the last comparison: 0/"):
        fit_benefit_model(by="test")
