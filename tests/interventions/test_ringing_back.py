from uuid import uuid4

import pytest

from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.models import FollowUp, Intervention, WorkItem
from scheduling.merges import merge_patients
from tests.clinic import appointment, listed, night, patient, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
SEARCH, NUMBER = "/admin/interventions/patientsearch/", "020 7946 0123"


@pytest.fixture
def run(clock, client):
    send(
        visit(family_name="Yarrow", phone=NUMBER),
        visit("a2", "p2", "2027-05-04 10:00", family_name="Ashwick", phone=NUMBER),
        visit("a3", "p3", family_name="Southern", phone=NUMBER, clinic="South"),
        visit("a4", start="2027-03-12 10:00", clinic="South"),
    )
    client.force_login(staff("desk", "Front desk"))
    return night()


def search(client, query):
    response = client.post(SEARCH, {"q": query}, follow=True)
    assert query not in response.redirect_chain[0][0]
    return [each.patient.external_id for each in response.context["found"]]


def page(id="p1"):
    return f"{SEARCH}{patient(id).pk}/"


def they_say(client, id="p1", query="", **form):
    return client.post(page(id) + query, {"key": uuid4(), "result": "reached", **form})


def test_two_patients_who_share_a_phone_are_both_found_the_one_just_called_first(run, client):
    assert search(client, "+442079460123") == ["p2", "p1"]
    record_call(WorkItem.objects.get(), Call("voicemail"), by=staff())
    assert search(client, "+442079460123") == ["p1", "p2"]


def test_every_attempt_is_shown_except_another_clinics(run, client):
    caller = staff()
    for note in ("First try", "Second try"):
        record_call(WorkItem.objects.get(), Call("no_answer", note=note), by=caller)
    south = night("South").items.get(patient=patient())
    record_call(south, Call("no_answer", note="About the scan"), by=caller)
    shown = client.get(page()).text
    assert "First try" in shown
    assert "Second try" in shown
    assert "About the scan" not in shown
    assert "South" not in shown
    assert client.get(page("p3")).status_code == 404


def test_merged_records_are_found_as_one_person(run, client):
    merge_patients(patient("p2"), patient(), by="test")
    assert search(client, NUMBER) == search(client, "ashwick") == ["p1"]


def test_an_answer_from_a_patient_who_rings_finishes_their_place_on_the_list(run, client):
    they_say(client, **{f"visit_{appointment().pk}": "cancel"})
    call = Intervention.objects.get()
    assert (call.is_inbound, call.item.state) == (True, "done")
    assert FollowUp.objects.open().get().kind == "cancel"


def test_the_answer_is_kept_while_a_colleague_holds_the_patient(run, client):
    claim(WorkItem.objects.get(), by=staff())
    they_say(client, **{f"visit_{appointment().pk}": "confirmed"})
    assert Intervention.objects.get().item is None
    assert listed(run) == []


def test_a_patient_on_no_list_can_ring_and_a_double_click_counts_once(run, client):
    form = {"key": uuid4(), f"visit_{appointment('a2').pk}": "move", "transport": "promised"}
    for _ in range(2):
        assert they_say(client, "p2", **form).status_code == 302
    assert [str(clinic) for clinic in Intervention.objects.get().clinics.all()] == ["North"]
    assert FollowUp.objects.count() == 2


def test_another_clinics_visit_can_not_be_answered_for(run, client):
    refused = they_say(client, **{f"visit_{appointment('a4').pk}": "cancel"})
    assert "Choose what they said" in refused.text


def test_a_personal_opt_out_silences_only_that_patient_of_a_shared_phone(run, client):
    they_say(client, "p2", do_not_call_again="on")
    assert listed(run) == ["p1"]
    shown = client.get(page("p2") + "?ring=1").text
    assert "must not be contacted" in shown
    assert NUMBER not in shown
    assert "Choose how" in they_say(client, "p2", "?ring=1", result="no_answer").text
