import json

import pytest
from django.test import Client

from scheduling.api import parsing
from scheduling.api_keys import revoke_keys
from scheduling.models import ApiKey, Batch, Source
from tests.clinic import ZONE, appointment, command, exported, night, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


class Partner(Client):
    def __init__(self, source="pas"):
        Source.objects.get_or_create(name=source, timezone=ZONE)
        self.token = command("create_api_key", "Feed", "--source", source).strip()
        super().__init__(headers={"Authorization": f"Bearer {self.token}"})

    def send(self, resource, body):
        text = body if isinstance(body, str) else json.dumps(body)
        return self.post(f"/api/v1/{resource}/", text, "application/json")


def test_a_partner_books_records_and_reads_back():
    partner = Partner()
    booking = visit("2027/0.1", duration_minutes=20, walk_in=False)
    assert partner.send("appointments", booking).json()["created"] == 1
    outcome = {"appointment_id": "2027/0.1", "status": "cancelled", "changed_by": "patient"}
    assert partner.send("outcomes", outcome).json()["updated"] == 1
    held = partner.get("/api/v1/appointments/2027/0.1/").json()
    assert (held["status"], held["start"]) == ("cancelled", "2027-03-11T10:00:00+00:00")
    assert partner.send("appointments", held).json()["unchanged"] == 1
    assert Batch.objects.latest("pk").actor.startswith("Feed (showup_")


def test_a_batch_gets_a_result_for_each_record():
    records = [
        visit(),
        7,
        visit("a2", stat="x"),
        visit("a3", phone=[1]),
        visit("a4", start="1/2/2027"),
    ]
    body = Partner().send("appointments", records).json()
    assert [each["result"] for each in body["results"]] == ["created"] + ["rejected"] * 4
    assert body["results"][2] == {
        "appointment_id": "a2",
        "result": "rejected",
        "cause": 'There is no field named "stat".',
    }


def test_an_outcome_for_an_unknown_appointment_is_refused():
    response = Partner().send("outcomes", {"appointment_id": "nope", "status": "attended"})
    assert response.status_code == 422
    assert "no appointment with this id" in response.json()["results"][0]["cause"]


@pytest.mark.parametrize(
    ("body", "status"),
    [("{", 400), ("[]", 400), ('"x"', 400), ("[" * 99_999, 400), ("[" + "{}," * 5000 + "{}]", 413)],
    ids=["broken", "empty", "text", "nested", "too many"],
)
def test_a_bad_request_gets_a_clear_error(body, status):
    response = Partner().send("appointments", body)
    assert (response.status_code, list(response.json())) == (status, ["detail"])


def test_an_oversized_body_is_refused(monkeypatch):
    monkeypatch.setattr(parsing, "LARGEST_BODY_BYTES", 50)
    assert Partner().send("appointments", visit()).status_code == 413


def test_only_a_hash_of_the_key_is_stored():
    token = Partner().token
    assert token[14:] not in str(ApiKey.objects.values().get())


@pytest.mark.parametrize("url", ["appointments/", "appointments/a1/", "outcomes/", "scores/"])
def test_only_a_live_key_gets_in(client, url):
    partner, url = Partner(), f"/api/v1/{url}"
    client.force_login(staff("admin", "Administrator"))
    assert client.get(url).status_code == 401
    assert client.get(url, headers={"Authorization": "Bearer showup_guess"}).status_code == 401
    assert partner.get(url).status_code != 401
    revoke_keys(ApiKey.objects.all(), by="test")
    assert partner.get(url).status_code == 401


def test_one_partner_can_neither_read_nor_change_anothers_data():
    send(visit())
    night()
    other = Partner("other")
    assert other.get("/api/v1/appointments/a1/").status_code == 404
    assert other.get("/api/v1/scores/").json()["results"] == []
    assert (
        other.send("outcomes", {"appointment_id": "a1", "status": "cancelled"}).status_code == 422
    )
    assert appointment().status == "booked"


def test_scores_are_the_latest_for_each_appointment(clock):
    send(visit(start="2027-03-12 10:00"), visit("a2", "p2"))
    night()
    clock.advance(days=1)
    night()
    partner = Partner()
    (score,) = partner.get("/api/v1/scores/?appointment_id=a1").json()["results"]
    assert score["scored_at"].startswith("2027-03-11")
    assert (score["risk"], score["model"]) == (pytest.approx(0.15), None)
    assert score["reasons"]
    on_the_day = partner.get("/api/v1/scores/?day=2027-03-11").json()["results"]
    assert [each["appointment_id"] for each in on_the_day] == ["a2"]
    assert partner.get("/api/v1/scores/?day=soon").status_code == 400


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


def test_the_schema_is_valid_and_public(client):
    command("spectacular", "--validate", "--fail-on-warn")
    paths = client.get("/api/v1/schema/?format=json").json()["paths"]
    assert len(paths) == 4
