import pytest

from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.models import Clinic, EngagementEvent, Patient, Source
from tests.clinic import appointment, at, causes, listed, night, patient, results, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def patients(*records, **options):
    return send(*records, kind=PATIENTS, **options)


def events(*records, **options):
    return send(*records, kind=ENGAGEMENT, **options)


def test_a_patient_can_come_before_or_after_their_visits():
    assert results(patients({"patient_id": "p1", "phone": "0111"})) == ["created"]
    assert not Source.objects.get().first_loaded_at
    send(visit(), visit("a2", "p2"))
    both = {"patient_id": "p1", "phone": "0111"}, {"patient_id": "p2", "phone": "0222"}
    assert results(patients(*both, {"phone": "0333"})) == ["unchanged", "updated", "rejected"]
    assert [appointment(id).patient.phone for id in ("a1", "a2")] == ["0111", "0222"]


@pytest.mark.parametrize(("channel", "born"), [("file", "1980-03-09"), ("api", "None")])
def test_a_first_file_of_patients_counts_for_visits_loaded_before_it(clock, channel, born):
    send(visit(start="2026-05-01", status="attended", language="Welsh"))
    clock.advance(hours=1)
    record = {"patient_id": "p1", "birth_date": "1980-03-09", "language": "Irish", "deceased": "y"}
    patients(record, channel=channel)
    then = patient().revisions.known_at(at("2026-04-01 00:00")).get()
    assert (str(then.birth_date), then.language, then.deceased) == (born, "Welsh", None)


def test_a_death_is_heeded_even_from_a_row_that_is_rejected():
    send(visit())
    run = night()
    receipt = patients({"patient_id": "p1", "deceased": "yes", "birth_date": "soon"})
    assert (results(receipt), listed(run)) == (["rejected"], [])


def test_two_quotes_take_a_detail_away():
    patients({"patient_id": "p1", "phone": "0111", "language": "Welsh", "email": '""'})
    cleared = {"patient_id": "p1", "phone": '""', "language": '""'}
    assert [results(patients(cleared)) for _ in range(2)] == [["updated"], ["unchanged"]]
    assert (patient().phone, patient().language, patient().email) == ("", "", "")
    assert not patient().search_keys.exists()


def test_a_merge_joins_records_that_we_may_not_have_met_yet():
    send(visit())
    merge = {"patient_id": "p1", "merged_into": "p9"}
    assert [results(patients(merge)) for _ in range(2)] == [["updated"], ["unchanged"]]
    assert results(patients({"patient_id": "p9", "merged_into": "p1"})) == ["unchanged"]
    assert patient().survivor == patient("p9")
    patients({"patient_id": "p9", "family_name": "Ashwick"})
    assert [str(item.patient) for item in night().items.all()] == ["Ashwick"]


def test_an_event_is_added_once():
    send(visit())
    login = {"patient_id": "new", "event": "Portal login", "occurred_at": "2027-03-01 08:00"}
    sent = {"appointment_id": "a1", "event": "reminder_sent", "occurred_at": "2027-03-09 08:00"}
    assert results(events(login, login, sent)) == ["created", "unchanged", "created"]
    assert results(events(sent, login)) == ["unchanged", "unchanged"]
    assert (patient("new").events.get().kind, appointment().events.get().patient) == (
        "portal_login",
        patient(),
    )


def test_a_confirmation_is_for_the_slot_that_stood_when_it_was_given(clock):
    send(visit(), visit("a2", "p2"))
    clock.advance(hours=1)
    send(visit(start="2027-03-12 10:00"))
    given = {"event": "confirmed", "occurred_at": "2027-03-09 18:00"}
    events({"appointment_id": "a1", **given}, {"appointment_id": "a2", **given})
    assert not appointment().events.exists()
    assert appointment().previous.events.count() == appointment("a2").events.count() == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"event": "listed"}, "event is not one of"),
        ({"occurred_at": None}, "occurred_at is missing"),
        ({"occurred_at": "2028-01-01"}, "in the future"),
        ({"patient_id": None}, "Give a patient_id"),
        ({"event": "confirmed"}, "needs an appointment_id"),
        ({"appointment_id": "nope"}, "We hold no appointment"),
        ({"appointment_id": "a1", "patient_id": "p2"}, "another patient's"),
    ],
)
def test_a_bad_event_is_rejected_with_its_cause(change, cause):
    send(visit())
    event = {"patient_id": "p1", "event": "bounced", "occurred_at": "2027-03-01", **change}
    assert cause in causes(events(event))[0]
    assert (EngagementEvent.objects.count(), Patient.objects.count()) == (0, 1)


def test_a_sender_limited_to_some_clinics_changes_nothing_of_the_others():
    send(visit(), visit("s1", "p2", clinic="South"))
    north = {"only_clinics": frozenset([Clinic.objects.get(name="North").pk])}
    when = {"event": "bounced", "occurred_at": "2027-03-01"}
    refused = [
        send(visit("new", clinic="South"), visit("new2", clinic="East"), **north),
        send(visit("s1", "p2"), visit(clinic="South"), **north),
        send({"appointment_id": "s1", "deceased": True, "status": "?"}, **north),
        patients({"patient_id": "p2", "deceased": True}, **north),
        patients({"patient_id": "p1", "merged_into": "p2"}, **north),
        events({"patient_id": "p2", **when}, {"appointment_id": "s1", **when}, **north),
    ]
    assert {cause for receipt in refused for cause in causes(receipt)} == {
        "It is about a clinic that this key is not allowed."
    }
    assert all(receipt.all_rejected for receipt in refused)
    assert (patient("p2").deceased, Clinic.objects.count()) == (None, 2)
    assert results(send(visit("a2"), **north)) == ["created"]
    assert results(patients({"patient_id": "p1", "sex": "f"}, **north)) == ["updated"]


def test_an_update_stamped_in_a_repeated_hour_is_accepted():
    assert results(send(visit(updated_at="2026-10-25 01:30"))) == ["created"]
    assert results(send(visit(status="cancelled", updated_at="2026-10-25 01:10"))) == ["updated"]
