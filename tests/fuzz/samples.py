"""Valid input that uses as much of each reader as it can."""

from tests.messages import bundle, message, resource

PATIENT = {
    **{"patient_id": "p1", "record_number": "007", "given_name": "Nia", "family_name": "Müller"},
    **{"birth_date": "1980-03-09", "sex": "F", "language": "Welsh", "interpreter": "no"},
    **{"phone": "07700 900123", "other_phone": "0161 496 0001", "email": "nia@example.org"},
    **{"carer_name": "Sam", "carer_phone": "07700 900456", "insurance": "NHS", "postcode": "M1"},
    **{"ethnicity": "A", "deprivation": "3", "household_id": "h1", "usual_provider": "Dr Rao"},
    **{"admitted": "no", "deceased": "no", "do_not_contact": "no", "preferred_channel": "sms"},
    **{"portal_login_at": "2027-02-01 09:00", "bounced_at": "2027-02-02 09:00"},
    **{"sms_consent": "yes", "email_consent": "yes", "updated_at": "2027-03-10T05:00:00Z"},
}
VISIT = {
    **{"appointment_id": "a1", "clinic": "North", "specialty": "Eyes", "provider": "Dr Rao"},
    **{"visit_type": "Review", "start": "2027-03-11 10:00", "duration_minutes": "20"},
    **{"booked_at": "2027-01-04 09:00", "status": "booked", "changed_at": "", "changed_by": ""},
    **{"rescheduled_from": "", "confirmed_at": "", "walk_in": "no", "age": "47", "arrived_at": ""},
    **{"booked_via": "desk", "first_visit": "no", "video": "no", "copay": "2.5"},
    **{"distance_km": "4", **PATIENT},
}
EVENT = {
    **{"patient_id": "p1", "appointment_id": "a1"},
    **{"event": "confirmed", "occurred_at": "2027-03-09 09:00"},
}
RECORDS = {"appointments": VISIT, "patients": PATIENT | {"merged_into": ""}, "events": EVENT}

EXPORT = """Clinic diary, March
Ref;Patient ID;Name;DOB;Day;Slot;AM/PM;Code;Cancel Reason;Mode;Needs Transport
="007";p1;"Müller, Nia";09/03/80;15/03/2027;2:30-3:00;PM;0;;telehealth;yes
a1;p1;"Müller, Nia";29289;46457;1000;AM;2;Weather;in_person;-1
a3;42.0;Okafor;;01/03/2027;0.375;;WNB;;;no
Total;3
"""
PROFILE = """version = 1
kind = "appointments"
timezone = "Europe/London"
country = "GB"
encoding = "utf-8"
sheet = "Diary"
date_order = "dmy"
clock_change = "before"
ignore_offsets = true
dates_only = ["booked_at"]
status_map = "nhs"
complete_days = [0, 14]
ignored = ["Email"]

[columns]
appointment_id = "Ref"
full_name = "Name"
start = ["Day", "Slot"]
status = "Code"
video = "Mode"

[statuses]
WNB = "no_show"

[values]
video = { telehealth = "yes", in_person = "no" }

[missing]
transport = ["-1"]

[extras]
transport = "Needs Transport"
"""
WEATHER = """date,forecast_on,clinic,max_temperature_c,precipitation_mm,max_wind_kmh
2027-03-11,2027-03-08,North,7.5,0,20
2027-03-12,,,-2,3.5,
"""

RECORD_NUMBER = {"type": {"coding": [{"code": "MR"}]}, "system": "urn:trust", "value": "007"}
FHIR_PATIENT = {
    "resourceType": "Patient",
    "id": "p1",
    "identifier": [RECORD_NUMBER],
    "name": [{"use": "official", "family": "Müller", "given": ["Nia"], "period": {"end": "2099"}}],
    "birthDate": "1980-03-09",
    "telecom": [{"system": "phone", "value": "07700 900123", "rank": 1}],
    "contact": [{"relationship": [{"coding": [{"code": "GUARD"}]}], "name": {"text": "Sam"}}],
    "communication": [{"language": {"text": "Welsh"}, "preferred": True}],
    "link": [{"type": "replaces", "other": {"reference": "Patient/p2"}}],
}
FHIR_RESOURCES = [
    FHIR_PATIENT,
    resource(patient="Patient?identifier=urn:trust|007", updated="2027-03-10T05:00:00Z"),
    resource(
        "a2",
        "cancelled",
        "#1",
        contained=[{"resourceType": "Patient", "id": "1", "identifier": [RECORD_NUMBER]}],
        cancelationReason={"coding": [{"code": "pat"}]},
        cancellationDate="2027-03-09T12:00:00Z",
        replaces=[{"reference": "Appointment/a1"}],
        minutesDuration=20,
    ),
    {
        "resourceType": "Encounter",
        "status": "finished",
        "appointment": [{"reference": "Appointment/a1"}],
        "period": {"start": "2027-03-10T05:00:00Z"},
    },
    {
        "resourceType": "Linkage",
        "item": [
            {"type": "source", "resource": {"reference": "Patient/p1"}},
            {"type": "historical", "resource": {"type": "Patient", "identifier": {"value": "9"}}},
        ],
    },
]
FHIR_BUNDLES = [
    bundle(*FHIR_RESOURCES, {"request": {"method": "DELETE", "url": "Appointment/a2"}}, type=kind)
    for kind in ("batch", "transaction", "history")
]

PID = {7: "19800309", 11: "^^^^M1", 13: "07700900123^PRN^CP~^NET^^nia@example.org", 30: "N"}
HL7_MESSAGES = [
    message(
        msh={15: "AL", 16: "AL", 18: "8859/1"},
        SCH={2: "a3", 25: "Booked"},
        PID=PID,
        NK1={2: "Okafor^Sam", 3: "GRD", 5: "07700900456"},
    ),
    message("SIU^S14", "20270310050000", SCH={25: "Rescheduled"}, TQ1={7: "202703121000+0000"}),
    message("SIU^S15", "20270310050000", SCH={6: "PAT^Patient"}, AIP={3: "7^Rao^Asha"}),
    message("ADT^A08", PID=PID),
    message("ADT^A40", MRG={1: "p2^^^TRUST^MR"}),
]
