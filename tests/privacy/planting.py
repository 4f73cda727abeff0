"""Two patients whose lives touch, with a marker left by every way in that there is.

Zelda gives up a time that Otto takes, and takes one that he gives up. All that is hers says "zq",
and all that is his says "xo".
"""

import json

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.test import Client

from interventions.calls import Call, record_call, record_unlisted_call
from interventions.list_changes import add_to_list
from interventions.messages.sending import send_messages
from interventions.models import Offer, WaitlistEntry, WorkItem
from interventions.waitlist import offers
from interventions.waitlist.entries import save_entry
from interventions.waitlist.refilling import refill
from scheduling.api_keys import issue_key
from scheduling.folders.collecting import collect_files
from scheduling.imports.profiles import Profile
from scheduling.imports.uploads import add_upload
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.merges import merge_patients
from scheduling.models import Clinic, Patient, Source
from tests.clinic import appointment, command, night, past_visits, patient, send, staff, visit
from tests.feeds import write_csv
from tests.messages import message, resource
from tests.reminding import outbox

HER_NUMBER, HER_OTHER_NUMBER, HIS_NUMBER = "+447700900731", "+447700900732", "+447700900841"
# Random tokens could spell two letters, but not these.
HERS = ["zq-", "Zqelda", "Zqornby", "900731", "900732", "900733", "1931-07-23", "ZQ7 3ZQ"]
HIS = ["xo-", "Xotto", "Xoakley", "900841", "1942-08-14"]
ZELDA = {
    "patient_id": "zq-id",
    "record_number": "zq-mrn",
    "given_name": "Zqelda",
    "family_name": "Zqornby",
    "birth_date": "1931-07-23",
    "phone": "07700 900731",
    "other_phone": "07700 900732",
    "carer_name": "zq-carer",
    "carer_phone": "07700 900733",
    "email": "zq-mail@example.org",
    "postcode": "ZQ7 3ZQ",
    "insurance": "zq-insurer",
    "household_id": "home",
}
OTTO = {
    "patient_id": "xo-id",
    "given_name": "Xotto",
    "family_name": "Xoakley",
    "birth_date": "1942-08-14",
    "phone": "07700 900841",
    "household_id": "home",
}
SLOT = {"provider": "Dr Ray", "visit_type": "Review", "duration_minutes": 20}


def plant(clock, twilio, partner, inbox, browser):
    clock.move_to("2027-03-10 10:00")
    _diary()
    partner.endpoint()
    _other_feeds(clock, inbox)
    night()
    _messages(clock, twilio)
    _calls()
    _swap(clock)
    browser.post("/admin/interventions/patientsearch/", {"q": "Zqornb zq-"}, follow=True)
    browser.get(f"/admin/scheduling/patient/{patient('zq-id').pk}/change/")
    LogEntry.objects.log_actions(User.objects.first().pk, [patient("zq-id")], CHANGE, "by a host")


def _diary():
    rows = []
    for who, freed in ((ZELDA, 15), (OTTO, 16)):
        id = who["patient_id"]
        rows += past_visits(id, "no_show", "no_show", "attended", **who)
        rows += [
            visit(f"{id}-{name}", id, f"2027-03-{day} 10:00", **SLOT | who)
            for name, day in (("soon", 11), ("texted", 13), ("freed", freed), ("moved", 22))
        ]
    send(*rows, *(visit(f"other{n}", f"other{n}", "2027-03-01 09:00", "attended") for n in "123"))
    Clinic.objects.update(country="GB")
    send(visit("zq-id-moved", "zq-id", "2027-03-23 09:00", extra_needs="zq-extra"))
    send(visit("zq-id-moved", "zq-id", "2027-03-23 09:00", booked_via="zq-desk"))
    send({"patient_id": "zq-id", "insurance": "zq-new-insurer"}, kind=PATIENTS)
    event = {"patient_id": "zq-id", "event": "portal_login", "occurred_at": "2027-03-01 08:00"}
    send(event, event | {"event": "zq-nonsense"}, kind=ENGAGEMENT)
    # Rejected, held, under her visit's id alone, and with its cells out of place.
    send(
        visit("zq-bad", "zq-id", "zq-not-a-time", **ZELDA),
        visit("zq-held", "zq-id", "2027-04-01 10:00", "ODD", **ZELDA),
        {"appointment_id": "zq-id-moved", "duration_minutes": "zq-long"},
        {"patient_id": "North", "start": "Zqornby", "status": "Zqelda", "phone": "zq-mrn"},
        visit("xo-bad", "xo-id", "xo-not-a-time", **OTTO),
    )
    twin = visit("zq-twin-visit", "zq-twin", "2027-02-02 10:00", "attended", clinic="South")
    send(twin, source="other")
    merge_patients(Patient.objects.get(external_id="zq-twin"), patient("zq-id"), by="test")


def _other_feeds(clock, inbox):
    source = Source.objects.get(name="pas")
    _key, token = issue_key(source, "PAS", by="test")
    partner = Client(headers={"Authorization": f"Bearer {token}"})
    sent = visit("zq-api", "zq-id", "2027-05-03 10:00")
    assert partner.post("/api/v1/appointments/", sent, "application/json").json()["created"] == 1
    assert partner.get("/api/v1/appointments/zq-api/").status_code == 200
    feeds = {
        "zq-id.hl7": message(SCH={2: "zq-hl7", 11: "^^^202705041000"}, PID={3: "zq-id", 5: ""}),
        "fhir.json": json.dumps(resource("zq-fhir", patient="Patient/zq-id") | LATER),
    }
    for name, text in feeds.items():
        (path := inbox.parent.parent / name).write_text(text)
        assert command("import_messages", path, "--source", "pas", "--json")["created"] == 1
        path.unlink()
    write_csv(inbox / "night.csv", [visit("zq-file", "zq-id", "2027-05-06 10:00", **ZELDA)])
    write_csv(inbox / "refused.csv", [{"zq-id": "Zqelda", "what": "Zqornby"}])
    clock.advance(minutes=2)
    collect_files(by="test")
    content = b"appointment_id,patient_id,start,status\nzq-upload,zq-id,2027-05-07 10:00,booked\n"
    add_upload(content, "zq-upload.csv", Profile(), source=source, by="ada")


LATER = {"start": "2027-05-05T10:00:00Z", "end": "2027-05-05T10:20:00Z"}


def _calls():
    caller = staff()
    for id, phone in (("zq-id", ZELDA["phone"]), ("xo-id", OTTO["phone"])):
        add_to_list(appointment(f"{id}-moved"), f"{id}-reason", by=caller)
        call = Call(
            "reached",
            {appointment(f"{id}-soon"): "move"},
            {"transport": "promised"},
            phone=phone,
            note=f"{id}-note",
        )
        record_call(WorkItem.objects.get(patient__external_id=id), call, by=caller)
        ringing = Call("reached", note=f"{id}-rang-back", is_inbound=True)
        record_unlisted_call(patient(id), Clinic.objects.all(), ringing, by=caller)


def _messages(clock, twilio):
    twilio.reply(HER_OTHER_NUMBER, "zq-stray")
    clock.move_to("2027-03-10 13:00")
    send_messages()
    assert {HER_NUMBER, HIS_NUMBER} <= set(twilio.numbers()), outbox()
    twilio.reply(HER_NUMBER, "zq-words")
    twilio.reply(HIS_NUMBER, "xo-words")


def _swap(clock):
    for giver, taker, day in (("zq-id", "xo-id", 15), ("xo-id", "zq-id", 16)):
        clinic = Clinic.objects.get(name="North")
        entry = WaitlistEntry(patient=patient(taker), clinic=clinic, note=f"{taker}-waiting")
        entry.instead_of = appointment(f"{taker}-moved")
        save_entry(entry, by="test")
        send({"appointment_id": f"{giver}-freed", "status": "cancelled", "changed_by": "patient"})
        refill()
        assert offers.accept(entry.offers.get(state="open"), via="link")
        send(visit(f"{taker}-won", taker, f"2027-03-{day} 10:00", **SLOT))
        refill()
        assert entry.offers.get().state == Offer.State.BOOKED
