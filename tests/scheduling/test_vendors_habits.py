"""What real systems send that the standards, and our own exports, would not."""

import json

import pytest
from django.urls import reverse

from scheduling import held_rows
from scheduling.models import Batch, Patient, Rejection, Source
from tests.clinic import command, exported
from tests.files import read
from tests.messages import bundle, message, resource

pytestmark = pytest.mark.usefixtures("clock")
ATHENA = "appointmentid,date,starttime,appointmentstatus,cancelreasonname\n"


@pytest.fixture
def load(db, tmp_path):
    def load(content, *options, using="import_messages"):
        content = json.dumps(content) if isinstance(content, dict) else content
        file = tmp_path / "sent"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return command(using, file, "--source=pas", "--timezone=UTC", "--json", *options)

    return load


@pytest.fixture
def athena(load):
    def athena(*statuses):
        rows = "".join(f"a{n},2027-03-11,10:00,{text}\n" for n, text in enumerate(statuses, 1))
        return load(ATHENA + rows, "--profile=athenahealth", using="import_appointments")

    return athena


def has(expected, id="a1"):
    assert {name: exported()[id].get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("segments", "expected"),
    [
        ({"SCH": {25: "6^ARRIVED"}}, {"status": "attended"}),
        ({"SCH": {1: "a1", 2: '""'}, "AIL": {3: '""'}, "PV1": {3: "West"}}, {"clinic": "West"}),
        ({"SCH": {11: "202703111000^202703111045"}}, {"duration_minutes": "45"}),
        (
            {"SCH": {11: "^^^20270311"}, "AIS": {4: "202703111430"}},
            {"start": "2027-03-11T14:30:00+00:00"},
        ),
        ({"AIP": {3: "12^Okoro"}, "AIP_": {3: "13^Vale^Nina"}}, {"provider": "Okoro"}),
        ({"PID": {29: "00000000", 30: "U"}}, {"deceased": None}),
        ({"PID": {29: "N"}}, {"deceased": None}),
        ({"PID": {29: "20270102"}}, {"deceased": "true"}),
        (
            {"PID": {3: "999-00-0000^^^SSA^SS~p1^^^EPIC^MRN"}},
            {"patient_id": "p1", "record_number": "p1"},
        ),
        (
            {"PID": {5: "Was^Nia^^^^^M~Ashwick~Other^Bo", 11: "^^^^111^^BDL~^^^^222^^H"}},
            {"family_name": "Ashwick", "given_name": None, "postcode": "222"},
        ),
        ({"PID": {13: "0111^^^HOME~0777^^^MOBILE"}}, {"phone": "0777"}),
    ],
)
def test_hl7_fields_as_senders_fill_them(load, segments, expected):
    load(message(**segments))
    has(expected)


@pytest.mark.parametrize(
    ("fields", "status", "by"),
    [
        ({25: "4^No Show"}, "no_show", None),
        ({25: "NS"}, "no_show", None),
        ({25: "Cancelled", 6: "17^Patient did not attend"}, "no_show", None),
        ({6: "PC^Patient cancelled"}, "cancelled", "patient"),
        ({6: "PC^Patient cancelled", 25: "Noshow"}, "no_show", None),
        ({25: "LWBS"}, "left_unseen", None),
        ({25: "CX"}, "cancelled", None),
    ],
)
def test_the_words_in_an_hl7_cancellation_are_read(load, fields, status, by):
    load(message("SIU^S15", SCH=fields))
    has({"status": status, "changed_by": by})


def test_joined_hl7_files_lose_no_message_and_each_keeps_its_charset(load):
    files = [
        ("Müller", "8859/1", "latin-1"),
        ("Wałęsa", "CP1250", "cp1250"),
        ("Žižek", "", "utf-8-sig"),
        ("Núñez", "8859/1", "utf-8"),
    ]
    load(
        b"".join(
            message(msh={18: label}, SCH={2: name}, PID={3: name, 5: name}).strip().encode(real)
            for name, label, real in files
        )
    )
    found = {(row["family_name"], row["clinic"]) for row in exported().values()}
    assert found == {(name, "North") for name, _, _ in files}


def test_a_booking_that_names_no_event_is_rejected_and_not_ignored(load):
    told = load(message("SIU^^SIU_S12") + message("siu^s12"))
    assert (told["created"], told["rejected"], told["skipped"]) == (1, 1, 0)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("time", "status", "start"),
    [("202703181400", "booked", "2027-03-18T14"), ("202703111000", "rescheduled", "2027-03-11T10")],
)
def test_rescheduled_is_a_move_only_with_a_new_time(load, clock, together, time, status, start):
    sent = [
        message(),
        message("SIU^S14", "20270201090000", SCH={11: f"^^^{time}", 25: "Rescheduled"}),
    ]
    for content in ["".join(sent)] if together else sent:
        load(content)
    assert (exported()["a1"]["status"], exported()["a1"]["start"][:13]) == (status, start)


def test_an_old_style_merge_is_applied(load):
    load(message("ADT^A04", PID={3: "p2"}) + message("ADT^A18", MRG={1: "p2"}))
    assert Patient.objects.get(external_id="p2").survivor.external_id == "p1"


def doctor(name, role=None, **more):
    kind = {"type": [{"coding": [{"code": role}]}]} if role else {}
    return {"actor": {"reference": f"Practitioner/{name}"}, **kind, **more}


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ({"patient": {"resourceType": "Patient", "id": "p1"}}, {"patient_id": "p1"}),
        ({"patient": {"type": "Patient", "reference": "p1"}}, {"patient_id": "p1"}),
        ({"participant": [{"actor": "patient/p1"}]}, {"patient_id": "p1"}),
        ({"participant": [doctor("A"), doctor("B", "PPRF")]}, {"provider": "B"}),
        (
            {"participant": [doctor("A", status="declined"), doctor("B", "REF"), doctor("C")]},
            {"provider": "C"},
        ),
        (
            {"participant": [], "supportingInformation": [{"reference": "Location/West"}]},
            {"clinic": "West"},
        ),
        ({"status": "cancelled", "cancelationReason": {"text": "No show"}}, {"status": "no_show"}),
        (
            {"status": "cancelled", "cancelationReason": {"coding": [{"display": "DNA"}]}},
            {"status": "no_show"},
        ),
        (
            {"status": "cancelled", "cancelationReason": {"coding": [{"code": "pat"}]}},
            {"status": "cancelled", "changed_by": "patient"},
        ),
    ],
)
def test_fhir_elements_as_servers_fill_them(load, elements, expected):
    load(resource(**elements))
    has(expected)


def test_r4_names_the_booking_that_it_replaces_in_an_extension(load):
    url = "http://hl7.org/fhir/5.0/StructureDefinition/extension-Appointment.replaces"
    replaces = {"url": url, "valueReference": {"reference": "Appointment/a0"}}
    load(bundle(resource("a0", "cancelled"), resource(extension=[replaces])))
    has({"rescheduled_from": "a0"})


def test_a_death_in_aidboxs_own_format_is_heard(load):
    load({"resourceType": "Patient", "id": "p1", "deceased": {"boolean": True}})
    assert Patient.objects.get().deceased


def test_conditional_requests_find_the_appointment_by_its_identifier(load):
    id = "http://pas.example/Ids/visit|7"
    booking = resource(None, identifier=[{"system": "http://pas.example/Ids/visit", "value": "7"}])
    url = f"Appointment?identifier={id}"
    load(bundle({"resource": booking, "request": {"method": "PUT", "url": url}}))
    load(bundle({"request": {"method": "DELETE", "url": url}}))
    assert {id: row["status"] for id, row in exported().items()} == {id: "entered_in_error"}


@pytest.mark.parametrize(
    ("header", "cells", "start"),
    [
        ("Date,Time", "2027-03-09,09:00-09:30", "2027-03-09 09:00"),
        ("Date,Time", "2027-03-09,11:30 AM - 12:00 PM", "2027-03-09 11:30 AM"),
        ("Date,Time", "2027-03-09,2:30p", "2027-03-09 2:30pm"),
        ("start", "2027-03-09 14:00-14:30", "2027-03-09 14:00"),
        ("start", "2027-03-09 14:00-05:00", "2027-03-09 14:00-05:00"),
        ("start", "2027-03-09T07:00-08:00", "2027-03-09T07:00-08:00"),
        ("Date,Time,AM/PM", "2027-03-09,2:30,PM", "2027-03-09 2:30 Pm"),
        ("Date,Time,AM/PM", "2027-03-09,14:30,PM", "2027-03-09 14:30"),
        ("Date,Time,AM/PM", "2027-03-09,9:30,", "2027-03-09 9:30"),
        ("Date,Start,End", "2027-03-09,9:00,9:30", "2027-03-09 9:00"),
        ("Date,Start", "2027-01-01,2027-03-09 09:00", "2027-03-09 09:00"),
    ],
)
def test_a_start_as_diaries_print_it(header, cells, start):
    assert read(f"{header},Status\n{cells},booked")[0]["start"] == start


def test_an_athena_reason_that_is_not_known_is_mapped_once(athena):
    athena("x,PT DID NOT COME", "x,Pt did not come", "x,WEATHER")
    source = Source.objects.get()
    assert [(str(each), each.rows) for each in held_rows.unknown_statuses(source)] == [
        ("x | PT DID NOT COME", 2)
    ]
    assert held_rows.map_statuses(source, {"x | PT DID NOT COME": "no_show"}, by="test") == 2
    assert athena("x,PT DID NOT COME", "x,Pt did not come", "x,WEATHER")["rejected"] == 0
    assert [row["status"] for row in exported().values()] == ["no_show", "no_show", "cancelled"]


def test_open_slots_are_skipped_and_raise_no_alarm(athena, admin_client):
    assert athena("o,")["rows"] == 0
    assert Source.objects.get().first_loaded_at is None
    told = athena("o,", "f,", "o,")
    assert [told[name] for name in ("rows", "created", "rejected", "skipped")] == [1, 1, 0, 2]
    assert not Rejection.objects.exists()
    page = admin_client.get(reverse("admin:scheduling_batch_change", args=[told["import"]])).text
    assert "<dt>Skipped</dt><dd>2</dd>" in page
    assert Batch.objects.last_feed().pk == told["import"]


def test_a_booking_that_turns_into_an_open_slot_is_not_passed_over(athena):
    athena("f,", "f,")
    [rejection] = athena("o,", "f,")["rejections"]
    assert "We hold it as booked" in rejection["cause"]
