"""Public example messages from several vendors. The readings expected are model-labelled."""

from datetime import datetime

import pytest
from django.core.management import CommandError

from scheduling.models import Appointment, Patient
from tests.clinic import SHARED_DATA, at, command, exported, patient

MESSAGES = SHARED_DATA.parent / "messages"
pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(not MESSAGES.is_dir(), reason="needs ../shared/messages"),
]
ZONE = "America/Chicago"
BARS = "91607239-b002-470a-8709-6b25bd50fdd1"
BARS_SLOT = "2021-10-12T12:30:30Z", 10, "booked"
MICROSOFT = "36996", "PATID1234"
FRENCH = "49849903800", "123456", "2016-12-31 11:00", 30
VISITS = {
    "hl7-r4-appointment-example.json": [("example", "example", "2013-12-10T09:00Z", 120, "booked")],
    "hl7-r4-appointment-example2doctors.json": [
        ("2docs", "example", "2013-12-09T09:00Z", 120, "booked")
    ],
    "nhs-bars-searchset.json": [
        (BARS, None, *BARS_SLOT),
        ("c3f6145e-1a26-4345-b3f2-dccbcba62049", None, *BARS_SLOT),
    ],
    "nhs-bars-appointment.json": [(BARS, None, *BARS_SLOT)],
    "nhs-bars-booking-message.json": [
        ("aca94bdb-2e38-4399-9ece-2ba083ce65b5", "9476719931", *BARS_SLOT)
    ],
    "nhs-gpconnect-stu3-read.json": [("148", "2", "2017-08-21T09:20Z", 30, "booked")],
    "nhs-gpconnect-stu3-cancel.json": [("9", "1", "2017-05-30T09:00Z", 25, "cancelled")],
    "nhs-gpconnect-stu3-searchset.json": [
        ("148", "2", "2017-08-21T09:20Z", 30, "booked"),
        ("149", "2", "2016-08-16T10:20Z", 10, "booked"),
    ],
    "microsoft-converted-SIU-S26-01.json": [
        (
            *("b7121f46-cf50-5cec-7cfb-5de8e42b82d2", "9e909e52-61a1-be50-1878-a12ef8c36346"),
            *("2021-09-24T07:15Z", 50, "no_show"),
        )
    ],
    "microsoft-SIU-S12-01.hl7": [(*MICROSOFT, "2021-09-24T07:15Z", 50, "booked")],
    "microsoft-SIU-S26-01.hl7": [(*MICROSOFT, "2021-09-24T07:15Z", 50, "no_show")],
    "microsoft-SIU-S17-02.hl7": [(*MICROSOFT, "2021-08-18T09:15Z", 60, "entered_in_error")],
    "corepoint-SIU-S14.hl7": [("00331839401", "489671", "2008-03-06 10:00", 20, "attended")],
    "mesa-SIU-S12.hl7": [("2196178", "42", "2011-06-17 08:45", 45, "booked")],
    "athena-SIU-S15-noshow.hl7": [("33910", "105613", "2015-05-19 13:00", 15, "no_show")],
    "french-SIU-S13.hl7": [(*FRENCH, "booked")],
    "french-SIU-S17.hl7": [(*FRENCH, "entered_in_error")],
    "french-SIU-S26.hl7": [(*FRENCH, "no_show")],
}
PATIENTS = {
    "hl7-r4-patient-example.json": ("example", {"phone": "(03) 3410 5613", "deceased": False}),
    "hl7-r4-patient-example-a.json": ("pat1", {"survivor": None}),
    "hl7-r4-patient-example-b.json": ("pat2", {"survivor": None}),
    "hl7-r4-patient-example-c.json": ("pat3", {"deceased": True}),
    "hl7-r4-patient-example-d.json": ("pat4", {"deceased": True}),
    "hl7-r4-patient-example-f001-pieter.json": (
        "f001",
        {"phone": "0648352638", "language": "Nederlands"},
    ),
    "nhs-bars-booking-message.json": ("9476719931", {"phone": "07736312544", "carer_phone": ""}),
    "microsoft-converted-SIU-S26-01.json": (
        "9e909e52-61a1-be50-1878-a12ef8c36346",
        {"deceased": True},
    ),
    "synthea-bulk-Patient.ndjson": ("129c6ac7-8d06-89de-ad63-0204a93e76c3", {"other_phone": ""}),
    "microsoft-SIU-S12-01.hl7": ("PATID1234", {"deceased": True, "family_name": "EVERYMAN"}),
    "athena-SIU-S15-noshow.hl7": ("105613", {"phone": "(222)222-2222", "language": "English"}),
    "french-SIU-S13.hl7": ("123456", {"phone": "0100000000", "postcode": "75000"}),
}
MERGES = {
    "microsoft-converted-ADT-A40-01.json": {"56789": "12345"},
    "microsoft-ADT-A40-02.hl7": {"56789": "12345", "569": "145"},
}
NOT_BOOKINGS = [
    *("hl7-r4-appointment-example-request.json", "hl7-r5-appointment-examplereq.json"),
    *("hl7-r4-encounter-example.json", "hl7-r4-encounter-example-home.json"),
    "synthea-bulk-Encounter-first20.ndjson",
]
REFUSED = {
    "hl7-r4-riskassessment-example.json": "No resource is one of",
    "hl7-r4-riskassessment-example-cardiac.json": "No resource is one of",
    **dict.fromkeys(
        (
            "nhs-bars-partial-patch.json",
            "nhs-gpconnect-stu3-book-request.json",
            "gmed-SIU-S12-no-sch.hl7",
        ),
        "Every record was rejected",
    ),
}


def load(*names):
    paths = (next(MESSAGES.glob(f"*/{name}")) for name in names)
    return command("import_messages", *paths, "--timezone", ZONE, "--json")


def instant(text):
    return datetime.fromisoformat(text) if text.endswith("Z") else at(text, ZONE)


def test_every_file_has_an_expectation():
    expected = {*VISITS, *PATIENTS, *MERGES, *NOT_BOOKINGS, *REFUSED}
    assert {path.name for path in MESSAGES.glob("*/*")} == expected


@pytest.mark.parametrize("name", VISITS)
def test_visits(name):
    assert load(name)["rejected"] == 0
    found = [
        (
            id,
            row.get("patient_id"),
            datetime.fromisoformat(row["start"]),
            int(row["duration_minutes"]),
            row["status"],
        )
        for id, row in exported().items()
    ]
    assert found == [(id, who, instant(start), *rest) for id, who, start, *rest in VISITS[name]]
    again = load(name)
    assert again["unchanged"] == again["rows"]


@pytest.mark.parametrize("name", PATIENTS)
def test_patients(name):
    load(name)
    id, expected = PATIENTS[name]
    assert {field: getattr(patient(id), field) for field in expected} == expected


def test_a_bulk_file_of_patients():
    assert (
        load("synthea-bulk-Encounter-first20.ndjson", "synthea-bulk-Patient.ndjson")["created"]
        == 13
    )
    assert Patient.objects.filter(deceased=True).count() == 3


@pytest.mark.parametrize("name", MERGES)
def test_merges(name):
    load(name)
    merged = Patient.objects.exclude(survivor=None).values_list(
        "external_id", "survivor__external_id"
    )
    assert {old.split("|")[-1]: new.split("|")[-1] for old, new in merged} == MERGES[name]


@pytest.mark.parametrize("name", NOT_BOOKINGS)
def test_what_is_no_booking_is_skipped(name):
    counts = load(name)
    assert (counts["rows"], bool(counts["skipped"]), Appointment.objects.count()) == (0, True, 0)


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name):
    with pytest.raises(CommandError, match=REFUSED[name]):
        load(name)
    assert not Appointment.objects.exists()


def test_a_partial_update_blanks_nothing():
    load("nhs-bars-appointment.json")
    before = exported()[BARS]
    load("nhs-bars-partial-patch.json")
    assert exported()[BARS] == before | {"updated_at": "2021-11-11T06:11:30-06:00"}


def test_two_messages_with_one_control_id_are_both_applied():
    load("french-SIU-S17.hl7")
    assert load("french-SIU-S26.hl7")["updated"] == 1
