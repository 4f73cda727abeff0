import pytest
from django.apps import apps

from risk.reasons import explain
from scheduling.merges import merge_patients, undo_merge
from tests.api_client import Partner
from tests.clinic import night, past_visits, patient, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
SLOT = {"patient_id": "p1", "clinic": "North", "start": "2027-03-11T10:00"}


def test_scores_are_the_latest_for_each_appointment(clock):
    send(visit(start="2027-03-12 10:00"), visit("a2", "p2"))
    night()
    clock.advance(days=1)
    night()
    partner = Partner()
    (score,) = partner.read("scores", appointment_id="a1")["results"]
    assert score["scored_at"].startswith("2027-03-11")
    assert (score["risk"], score["model"]) == (pytest.approx(0.15), None)
    assert score["reasons"]
    assert partner.listed("scores", day="2027-03-11") == ["a2"]


@pytest.mark.parametrize("who", ["p1", "someone new"])
def test_a_what_if_has_the_features_that_the_night_gives_the_real_booking(who, monkeypatch):
    home = {"household_id": "h1", "provider": "Dr Oak", "birth_date": "1990-01-01"}
    send(
        *past_visits("p1", "no_show", "attended", "no_show", **home),
        *past_visits("merged", "no_show", clinic="South"),
        *past_visits("housemate", "no_show", **home),
        *past_visits("stranger", "attended", "attended", **home | {"household_id": "h2"}),
        visit("pending", start="2027-04-01 10:00", clinic="South"),
        visit("same day", "stranger", booked_at="2027-03-10 06:00"),
    )
    merge_patients(patient("merged"), patient("p1"), by="test")
    imagined = []
    monkeypatch.setattr("risk.api.telling.explain", lambda s: imagined.extend(s) or explain(s))
    slot = SLOT | {"patient_id": who, "provider": "DR OAK", "video": True, "duration_minutes": 20}
    told = Partner().send("scores/what-if", slot).json()
    assert told["patient_is_known"] == (who == "p1")

    send(visit("real", **slot, booked_at=told["scored_at"]))
    real = night().decisions.get(appointment__external_id="real").score
    assert imagined[0].features == pytest.approx(real.features)
    assert (told["risk"], told["baseline"]) == pytest.approx((real.risk, real.baseline))
    assert told["reasons"] == explain([real])[real.pk].reasons


def test_a_what_if_stores_nothing_but_who_looked():
    send(*past_visits("p1", "no_show"))
    partner = Partner()

    def counts():
        return {model.__name__: model._base_manager.count() for model in apps.get_models()}

    before = counts()
    assert partner.send("scores/what-if", SLOT | {"provider": "Dr New"}).status_code == 200
    assert dict(counts().items() - before.items()).keys() == {"AuditEntry", "AuditedPatient"}


@pytest.mark.parametrize(
    "mistake",
    [{"clinic": "Nowhere"}, {"start": "2027-03-09"}, {"start": "11/03/2027"}, {"status": "booked"}],
)
def test_a_what_if_names_what_is_wrong(mistake):
    send(visit())
    (fault,) = Partner().send("scores/what-if", SLOT | mistake).json()["faults"]
    assert [fault["field"]] == list(mistake)


def test_reasons_say_nothing_of_another_sources_visits():
    send(visit(), *past_visits("p1", "no_show"))
    send(*past_visits("theirs", "no_show", "no_show", clinic="East"), source="other")
    partner = Partner()
    assert partner.send("scores/what-if", SLOT).json()["reasons"]
    merge = merge_patients(patient("p1"), patient("theirs"), by="test")
    night()
    assert partner.read("patients/p1")["merged_into"] is None
    told = [partner.send("scores/what-if", SLOT).json()]
    undo_merge(merge, by="test")
    told += partner.read("scores")["results"]
    assert [(each["reasons"], each["baseline"]) for each in told] == [([], None)] * 2
    assert "rationale" not in partner.get("/fhir/RiskAssessment").text


def test_a_what_if_sees_a_correction_to_the_clinics_past_at_once():
    (past,) = past_visits("stranger", "attended")
    send(past)
    partner = Partner()
    before = partner.send("scores/what-if", SLOT).json()["risk"]
    send(past | {"status": "no_show"})
    assert partner.send("scores/what-if", SLOT).json()["risk"] > before
