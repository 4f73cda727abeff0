import io
import json
from urllib.parse import quote

import pytest
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from scheduling.api import parsing
from scheduling.models import Appointment, Batch, Rejection
from tests.api_client import Partner
from tests.clinic import appointment, exported, patient, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def test_a_partner_books_records_and_reads_back():
    partner = Partner()
    booking = visit(duration_minutes=20, walk_in=False, family_name="Ashwick")
    assert partner.send("appointments", booking).json()["created"] == 1
    assert partner.listed("outcomes") == []
    outcome = {"appointment_id": "a1", "status": "cancelled", "changed_by": "patient"}
    assert partner.send("outcomes", outcome).json()["updated"] == 1
    assert partner.read("outcomes")["results"][0].items() >= outcome.items()
    held = partner.read("appointments/a1")
    assert (held["status"], held["start"]) == ("cancelled", "2027-03-11T10:00:00+00:00")
    assert partner.send("appointments", held).json()["unchanged"] == 1
    record = partner.read("patients/p1")
    assert (record["family_name"], record["phone"]) == ("Ashwick", None)
    assert partner.send("patients", record).json()["unchanged"] == 1
    assert Batch.objects.latest("pk").actor.startswith("Feed (showup_")


def test_any_text_can_be_an_id():
    ids = ["2027/0.1", "a b", "ends/", "/starts", "100%25", "a?b#c", "Zoë", "007", "x.json"]
    partner = Partner()
    partner.send("appointments", [visit(id, id) for id in ids])
    for id in ids:
        assert partner.read(f"appointments/{quote(id, safe='')}")["patient_id"] == id
        assert partner.read(f"patients/{quote(id, safe='')}")["patient_id"] == id
        assert partner.listed("appointments", appointment_id=id) == [id]


def test_a_batch_gets_a_result_for_each_record():
    bad = [7, visit("a2", stat="x"), visit("a3", phone=[1]), visit("a4", start="1/2/2027")]
    body = Partner().send("appointments", [visit(), *bad]).json()
    assert [each["result"] for each in body["results"]] == ["created"] + ["rejected"] * 4
    assert body["results"][2] == {
        "appointment_id": "a2",
        "patient_id": "p1",
        "result": "rejected",
        "is_held": False,
        "cause": 'There is no field named "stat".',
    }


def test_a_held_record_is_no_failure_and_says_so():
    response = Partner().send("appointments", visit(status="Q7"))
    assert (response.status_code, response.json()["held"]) == (200, 1)
    assert response.json()["results"][0]["is_held"]
    assert Rejection.objects.get().is_held


def test_a_dry_run_stores_nothing_and_history_is_backdated():
    partner = Partner()
    assert partner.send("appointments", visit(), dry_run="true").json()["created"] == 1
    assert not Batch.objects.exists()
    for id, history in (("first", "false"), ("live", "false"), ("old", "true")):
        partner.send("appointments", visit(id), history=history)
    assert [appointment(id).known_from.month for id in ("live", "old")] == [3, 1]


def test_patients_merge_and_events_count_once():
    partner = Partner()
    partner.send("patients", [{"patient_id": "p1"}, {"patient_id": "p2", "phone": "0161 496 0000"}])
    merge = {"patient_id": "p2", "merged_into": "p1"}
    assert [partner.send("merges", merge).json()["updated"] for _ in "12"] == [1, 0]
    assert patient("p2").survivor == patient("p1")
    assert partner.listed("patients", "merged_into", patient_id="p2") == ["p1"]
    assert partner.send("merges", {"patient_id": "p2"}).status_code == 422

    login = {"patient_id": "p1", "event": "portal_login", "occurred_at": "2027-03-01T09:00:00Z"}
    assert [partner.send("events", login).json()["created"] for _ in "12"] == [1, 0]
    assert partner.read("events")["results"] == [login | {"appointment_id": None}]


def test_lists_are_filtered():
    send(visit(), visit("a2", "p2", "2027-03-15 10:00"), visit("a3", "p2", status="cancelled"))
    partner = Partner()
    assert partner.listed("appointments", first_day="2027-03-12") == ["a2"]
    assert partner.listed("appointments", last_day="2027-03-11", status="booked") == ["a1"]
    assert partner.listed("outcomes", patient_id="p2") == ["a3"]


def fails(response, status, code):
    assert response["Content-Type"] == "application/problem+json"
    body = response.json()
    assert (response.status_code, body["status"], body["code"]) == (status, status, code)
    assert body["title"]
    return body["detail"]


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("{", 400, "parse_error"),
        ("[]", 400, "parse_error"),
        ('"x"', 400, "parse_error"),
        ("[" * 99_999, 400, "parse_error"),
        ("[" + "{}," * 5000 + "{}]", 413, "too_large"),
        ('{"appointment_id": "nope", "status": "attended"}', 422, "all_rejected"),
    ],
    ids=["broken", "empty", "text", "nested", "too many", "unknown"],
)
def test_a_bad_body_gets_a_clear_error(body, status, code):
    fails(Partner().send("outcomes", body), status, code)


@pytest.mark.parametrize(
    "query",
    [
        "patient=p1",
        "patient_id=",
        "patient_id=p1&patient_id=p2",
        "cursor=guess",
        "page_size=1001",
        "updated_since=2027-03-10T09:00",
        "updated_since=0001-01-01T00:00%2B09:00",
    ],
)
def test_a_bad_query_is_never_ignored(query):
    response = Partner().get(f"/api/v1/appointments/?{query}")
    fails(response, 400, "invalid")
    assert response.json()["faults"][0]["field"] == query.partition("=")[0]


def test_every_other_error_has_the_same_format(client, monkeypatch):
    partner, url = Partner(), "/api/v1/appointments/"
    fails(client.get(url), 401, "not_authenticated")
    fails(client.get("/api/v1/nothing/"), 404, "not_found")
    assert "slash" in fails(partner.post(url[:-1], "{}", "application/json"), 404, "not_found")
    fails(partner.get(url + "a%00/"), 404, "not_found")
    fails(partner.get(url, headers={"Host": "elsewhere.example"}), 400, "bad_request")
    fails(client.post("/api/v1/schema/"), 405, "method_not_allowed")
    fails(refused := partner.delete(url), 405, "method_not_allowed")
    assert "GET, POST" in refused["Allow"]
    fails(partner.post(url, {"a": "form"}), 415, "unsupported_media_type")
    zipped = {"Content-Encoding": "gzip"}
    fails(partner.post(url, "x", "application/json", headers=zipped), 415, "unsupported_media_type")
    monkeypatch.setattr(parsing, "LARGEST_BODY_BYTES", 50)
    fails(partner.send("appointments", visit()), 413, "too_large")

    monkeypatch.setattr("scheduling.api.access.find_key", lambda token: {}["Ashwick"])
    partner.raise_request_exception = False
    assert "Ashwick" not in fails(partner.get(url), 500, "server_error")
    assert partner.get("/fhir/RiskAssessment").json()["issue"][0]["code"] == "exception"


def test_a_body_sent_in_chunks_is_read():
    stream = io.BytesIO(json.dumps(visit()).encode())
    chunked = {"wsgi.input": stream, "wsgi.input_terminated": True, "CONTENT_LENGTH": ""}
    partner = Partner()
    request = partner._base_environ(
        PATH_INFO="/api/v1/appointments/",
        REQUEST_METHOD="POST",
        CONTENT_TYPE="application/json",
        **chunked,
    )
    assert partner.handler(request).status_code == 200
    assert Appointment.objects.get().external_id == "a1"


def test_one_visit_has_the_same_local_time_by_file_api_and_admin_form(client):
    send(visit("file", start="2027-07-01 09:30"))
    Partner().send("appointments", visit("api", start="2027-07-01T08:30:00Z"))
    client.force_login(staff("admin", "Administrator"))
    code = appointment("file").clinic.codes.get().pk
    form = {
        "clinic": code,
        "appointment_id": "form",
        "patient_id": "p1",
        "start": "2027-07-01T09:30",
    }
    client.post("/admin/scheduling/appointment/add/", form)
    assert [row["start"] for row in exported().values()] == ["2027-07-01T09:30:00+01:00"] * 3


def test_the_schema_is_valid_and_public():
    validate_schema(Client().get("/api/v1/schema/").json())
    assert not GENERATOR_STATS  # Its warnings and errors.
    posting = Client().get("/api/v1/schema/").json()["paths"]["/api/v1/merges/"]["post"]
    assert "`records:write`" in posting["description"]
