import json

import pytest
from fhir.resources.R4B import get_fhir_model_class
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.fhir.documents import entries_of
from scheduling.fhir.receiving import receive
from scheduling.ingest import Refused
from scheduling.messages.delivering import Sender
from scheduling.models import Appointment, AuditEntry, Outcome, Patient, Rejection, Source
from tests.api_client import Partner
from tests.clinic import (
    appointment,
    at,
    command,
    exported,
    night,
    patient,
    rolled_back,
    send,
    visit,
)
from tests.messages import bundle, resource

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
REASONS = "http://terminology.hl7.org/CodeSystem/appointment-cancellation-reason"
MRN = {"system": "urn:trust:mrn", "value": "0042", "type": {"coding": [{"code": "MR"}]}}
NIA = {
    "resourceType": "Patient",
    "id": "p1",
    "identifier": [{"system": "http://hl7.org/fhir/sid/us-ssn", "value": "999-00-0000"}, MRN],
    "name": [{"use": "old", "family": "Was"}, {"family": "Ashwick", "given": ["Nia", "May"]}],
    "birthDate": "1980",
    "telecom": [
        {"system": "phone", "value": "0111", "use": "work", "rank": 1},
        {"system": "phone", "value": "0222", "use": "mobile", "period": {"end": "2020-01-01"}},
        {"system": "phone", "value": "0333", "use": "home"},
        {"system": "phone", "use": "mobile"},
    ],
    "contact": [
        {
            "relationship": [{"coding": [{"code": "C"}]}],
            "telecom": [{"system": "phone", "value": "0444"}],
        },
        {
            "relationship": [{"coding": [{"code": "GUARD"}]}],
            "name": {"text": "Ola Ashwick"},
            "telecom": [{"system": "phone", "value": "0555"}],
        },
    ],
    "communication": [
        {"language": {"text": "English"}},
        {"language": {"text": "Welsh"}, "preferred": True},
    ],
    "extension": [
        {
            "url": "http://hl7.org/fhir/StructureDefinition/patient-interpreterRequired",
            "valueBoolean": True,
        }
    ],
}


class Fhir:
    """Every answer is checked against the specification's own models."""

    def __init__(self, source="pas"):
        self.client = Partner(source)

    def ask(self, method, path, body="", status=None):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        response = self.client.generic(method, f"/fhir/{path}", body, "application/fhir+json")
        assert response["Content-Type"] == "application/fhir+json"
        answer = json.loads(response.content)
        get_fhir_model_class(answer["resourceType"]).model_validate(answer)
        assert response.status_code == status if status else response.status_code < 300, answer
        return answer

    def post(self, body, status=None):
        return self.ask("POST", "", body, status)


@pytest.fixture
def fhir(clock):
    return Fhir()


def said(outcome):
    return " ".join(issue["diagnostics"] for issue in outcome["issue"])


def reason(code, system=REASONS):
    return {"coding": [{"system": system, "code": code}]}


def test_an_appointment_is_created_updated_and_deleted_by_its_id(fhir):
    fhir.ask("PUT", "Appointment/a1", resource(id=None), 201)
    assert exported()["a1"] == {
        **{"appointment_id": "a1", "patient_id": "p1", "clinic": "North", "status": "booked"},
        **{"start": "2027-03-11T10:00:00+00:00", "booked_at": "2027-01-04T09:00:00+00:00"},
        "duration_minutes": "20",
    }
    assert "unchanged" in said(fhir.ask("POST", "Appointment", resource(), 200))
    assert "not the one in the address" in said(fhir.ask("PUT", "Appointment/b", resource(), 400))
    fhir.ask("DELETE", "Appointment/a1")
    assert appointment().status == "entered_in_error"
    assert "never had" in said(fhir.ask("DELETE", "Appointment/other"))


def test_a_patients_details(fhir):
    fhir.post(NIA, 201)
    nia = patient()
    assert (str(nia), nia.record_number, nia.birth_date) == ("Nia Ashwick", "0042", None)
    assert (nia.phone, nia.other_phone, nia.carer_phone) == ("0333", "0111", "0555")
    assert (nia.carer_name, nia.language, nia.interpreter) == ("Ola Ashwick", "Welsh", True)


@pytest.mark.parametrize(
    "reference",
    [
        "Patient/p1",
        "https://ehr.example.org/r4/Patient/p1/_history/3",
        "urn:uuid:0000",
        "Patient?identifier=urn:trust:mrn%7C0042",
        {"type": "Patient", "identifier": MRN},
    ],
)
def test_every_form_of_reference_finds_the_patient(fhir, reference):
    fhir.post(bundle(resource(patient=reference), {"fullUrl": "urn:uuid:0000", "resource": NIA}))
    assert (appointment().patient, Patient.objects.count()) == (patient(), 1)


def test_a_reference_by_record_number_finds_a_patient_sent_earlier_and_no_other(fhir):
    fhir.post(bundle(NIA, {"resourceType": "Patient", "id": "77"}))
    fhir.post(resource(patient={"type": "Patient", "identifier": MRN}))
    fhir.post(resource("a2", patient={"type": "Patient", "identifier": {"value": "77"}}))
    assert appointment().patient == patient()
    assert appointment("a2").patient != patient("77")


def test_a_contained_patients_id_means_nothing_outside(fhir):
    for id, name in (("a1", "Ashwick"), ("a2", "Brindle")):
        inner = {"resourceType": "Patient", "id": "1", "name": [{"family": name}]}
        fhir.post(resource(id, patient="#1", contained=[inner]))
    assert [str(appointment(id).patient) for id in ("a1", "a2")] == ["Ashwick", "Brindle"]


@pytest.mark.parametrize(
    ("sent", "status", "by"),
    [
        ({"status": "checked-in"}, "attended", ""),
        ({"status": "noshow"}, "no_show", ""),
        ({"status": "entered-in-error"}, "entered_in_error", ""),
        ({"status": "cancelled"}, "cancelled", ""),
        ({"status": "cancelled", "cancelationReason": reason("pat-lt")}, "cancelled", "patient"),
        ({"status": "cancelled", "cancellationReason": reason("prov-hosp")}, "cancelled", "clinic"),
        ({"status": "cancelled", "cancelationReason": reason("pat-dec")}, "cancelled", ""),
        ({"status": "cancelled", "cancelationReason": reason("patio", "urn:x")}, "cancelled", ""),
        ({"status": "cancelled", "cancelationReason": reason("14", "urn:x")}, "no_show", ""),
        ({"status": "noshow", "cancelationReason": reason("pat")}, "no_show", ""),
        ({"status": "noshow", "cancelationReason": reason("prov")}, "cancelled", "clinic"),
        ({"status": "noshow", "cancelationReason": reason("oth-err")}, "entered_in_error", ""),
    ],
)
def test_statuses_and_reasons(fhir, sent, status, by):
    Source.objects.update(statuses={"reason: 14": "no_show"})
    fhir.post(resource(**sent))
    assert (Outcome.objects.get().status, Outcome.objects.get().changed_by) == (status, by)
    assert bool(patient().deceased) == ("pat-dec" in str(sent))


def test_proposed_is_a_booking_only_where_the_source_says_so(fhir):
    assert "no slot yet" in said(fhir.post(resource(status="proposed", start=None), 200))
    assert "is not known" in said(
        fhir.client.post("/fhir/", resource(status="proposed"), "application/json").json()
    )
    Source.objects.update(statuses={"proposed": "booked"})
    fhir.post(resource(status="proposed"), 201)


def test_a_cancellation_is_dated_only_when_we_saw_it_happen(fhir):
    fhir.post(
        bundle(
            resource(updated="2027-03-01T08:00:00Z"),
            resource("old", "cancelled", updated="2027-03-09T08:00:00Z"),
        )
    )
    for day in ("02", "09"):
        fhir.post(resource(status="cancelled", updated=f"2027-03-{day}T08:00:00Z"))
    dated = dict(Outcome.objects.values_list("appointment__external_id", "changed_at"))
    assert dated == {"a1": at("2027-03-02 08:00"), "old": None}


def test_an_encounter_shows_attendance_and_a_stale_booked_does_not_undo_it(fhir, clock):
    clock.move_to("2027-03-11 18:00")
    encounter = {
        "resourceType": "Encounter",
        "status": "finished",
        "appointment": {"reference": "Appointment/a1"},
        "period": {"start": "2027-03-11T10:12:00Z"},
    }
    fhir.post(bundle(encounter, resource(updated="2027-03-11T12:00:00Z")))
    fhir.post(resource(updated="2027-03-12T12:00:00Z"), 200)
    assert (appointment().status, Outcome.objects.get().arrived_at) == (
        "attended",
        at("2027-03-11 10:12"),
    )
    assert "does not show" in said(fhir.post(encounter | {"status": "planned"}))


@pytest.mark.parametrize(
    ("link", "survivor"),
    [("replaced-by", "p2"), ("replaces", "p1"), ("seealso", None), ("refer", None)],
)
def test_only_a_replacing_link_merges(fhir, link, survivor):
    fhir.post(NIA | {"link": [{"type": link, "other": {"reference": "Patient/p2"}}]})
    merged = Patient.objects.exclude(survivor=None).first()
    assert (merged and merged.survivor.external_id) == survivor


def test_a_batch_answers_each_entry_and_a_transaction_is_all_or_nothing(fhir):
    entries = resource(), {"resourceType": "Slot"}, resource("bad", start="soon")
    assert "start “soon”" in said(fhir.post(bundle(*entries, type="transaction"), 422))
    assert not Appointment.objects.exists()
    answer = fhir.post(bundle(*entries, type="batch"))
    assert [entry["response"]["status"][:3] for entry in answer["entry"]] == ["201", "200", "422"]
    assert Rejection.objects.get().row["appointment_id"] == "bad"
    assert fhir.post(bundle(resource("a2"), type="transaction"))["type"] == "transaction-response"


def test_a_history_is_read_oldest_first(fhir):
    deleted = {"request": {"method": "DELETE", "url": "Appointment/a2"}}
    fhir.post(
        bundle(deleted, resource(status="cancelled"), resource(), resource("a2"), type="history")
    )
    assert (appointment().status, appointment("a2").status) == ("cancelled", "entered_in_error")


def test_bulk_files_load_in_any_order_and_a_bad_line_spoils_only_itself(tmp_path):
    visits, people = tmp_path / "Appointment.ndjson", tmp_path / "Patient.ndjson"
    by_number = resource(patient="Patient?identifier=urn:trust:mrn|0042")
    visits.write_text(f'{{"cut short\r\n{json.dumps(by_number)}\r\n\r\n', "utf-8-sig")
    people.write_text(
        json.dumps(NIA | {"name": [{"family": "Ødegård"}]}, ensure_ascii=False), "utf-16"
    )
    counts = command("import_messages", visits, people, "--json")
    assert (counts["rows"], counts["created"]) == (3, 2)
    assert counts["rejections"][0]["place"] == "Appointment.ndjson, line 1"
    assert str(appointment().patient) == "Ødegård"


@pytest.mark.parametrize(
    ("body", "status", "why"),
    [
        ("", 400, "not valid"),
        ('{"id": 1}', 400, "no resourceType"),
        ("<Bundle/>", 400, "XML"),
        ("[" * 100_000, 400, "nested too deeply"),
        (bundle(bundle(bundle(bundle(resource())))), 400, "nested more than 3"),
        (bundle(*[{"resourceType": "Slot"}] * 5001), 413, "at most 5,000"),
        (b" " * (10 * 2**20 + 1), 413, "10 MB"),
        (resource(id=None), 422, "no id"),
        (resource(subject={"reference": "Patient/p2"}), 422, "several patients"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_what_can_not_be_used_is_refused_with_the_cause(fhir, body, status, why):
    assert why in said(fhir.post(body, status))
    assert not Appointment.objects.exists()


def test_it_takes_a_key_and_shows_one_partner_nothing_of_another(fhir, client):
    send(visit(), visit("a 2", "p|2"))
    night()
    assert client.post("/fhir/", {}).json()["issue"][0]["code"] == "login"
    found = fhir.ask("GET", "RiskAssessment?patient=Patient/p1")["entry"]
    (ours,) = (entry["resource"] for entry in found)
    assert ours["prediction"][0]["probabilityDecimal"] == round(
        100 * appointment().scores.get().risk, 2
    )
    assert ours["basis"] == [{"reference": "Appointment/a1"}]
    assert fhir.ask("GET", f"RiskAssessment/{ours['id']}") == ours
    assert len(fhir.ask("GET", "RiskAssessment")["entry"]) == 2
    assert "patinet" in said(fhir.ask("GET", "RiskAssessment?patinet=p1", status=400))

    other = Fhir("other")
    assert "entry" not in other.ask("GET", "RiskAssessment")
    other.ask("GET", f"RiskAssessment/{ours['id']}", status=404)
    other.ask("DELETE", "Appointment/a1")
    assert appointment().status == "booked"


def test_all_that_the_capability_statement_claims_works(fhir, client):
    send(visit("scored"))
    night()
    (rest,) = fhir.ask("GET", "metadata")["rest"]
    assert client.get("/fhir/metadata").status_code == 200
    for claimed in rest["resource"]:
        kind = claimed["type"]
        body = resource("x") if kind == "Appointment" else {"resourceType": kind, "id": "x"}
        requests = {
            "update": ("PUT", f"{kind}/x", body),
            "delete": ("DELETE", f"{kind}/x"),
            "read": ("GET", f"{kind}/{appointment('scored').scores.get().pk}"),
            "search-type": ("GET", kind),
        }
        for interaction in claimed["interaction"]:
            fhir.ask(*requests[interaction["code"]])
        for parameter in claimed.get("searchParam", []):
            assert "entry" not in fhir.ask("GET", f"{kind}?{parameter['name']}=nobody")
    for interaction in rest["interaction"]:
        assert fhir.post(bundle(NIA, type=interaction["code"]))["entry"]


def paths(element, path=()):
    yield path
    if isinstance(element, dict | list):
        for step in element if isinstance(element, dict) else range(len(element)):
            yield from paths(element[step], (*path, step))


WHOLE = bundle(
    NIA | {"link": [{"type": "replaces", "other": {"reference": "Patient/p0"}}]},
    resource(
        status="cancelled",
        cancelationReason=reason("pat"),
        minutesDuration=5,
        updated="2027-03-01T08:00:00Z",
    ),
    {
        "resourceType": "Encounter",
        "status": "arrived",
        "appointment": [{"reference": "Appointment/a1"}],
    },
)
JUNK = [
    None,
    "",
    0,
    -1e300,
    True,
    [],
    {},
    [[]],
    [None],
    "\0",
    "\ud800",
    "#",
    "x" * 300,
    {"reference": 1},
]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(list(paths(WHOLE))[1:]), st.sampled_from(JUNK)),
        min_size=4,
        max_size=12,
    )
)
def test_no_misshapen_resource_is_an_error(damage):
    document = json.loads(json.dumps(WHOLE))
    for (*path, last), junk in sorted(damage, key=lambda each: -len(each[0])):
        parent = document
        for step in path:
            parent = parent[step]
        parent[last] = junk
    with rolled_back():
        try:
            verdicts = receive(list(entries_of(document)), Sender("pas", "fhir", "test"))
        except Refused:
            return
        assert all(record.result for records in verdicts for record in records)


@pytest.mark.parametrize(
    ("created", "status", "booked_on"),
    [("2027-01", 201, ["None"]), ("2027/01/02", 201, ["2027-01-02"]), ("02/01/2027", 422, [])],
)
def test_a_misspelt_date_is_never_silently_dropped(created, status, booked_on):
    response = Partner().post("/fhir/", resource(created=created), "application/json")
    assert response.status_code == status
    assert [str(visit.booked_on) for visit in Appointment.objects.all()] == booked_on


def test_scores_are_paged_and_their_reading_is_logged():
    client = Partner()
    client.post("/fhir/", bundle(resource(), resource("a2")), "application/json")
    night()
    first = client.get("/fhir/RiskAssessment?patient=Patient/p1&_count=1").json()
    second = client.get(first["link"][1]["url"]).json()
    assert (len(first["entry"]), len(second["entry"]), len(second["link"])) == (1, 1, 1)
    assert first["entry"] != second["entry"]
    assert AuditEntry.objects.filter(action="viewed", patients=patient()).count() == 2
