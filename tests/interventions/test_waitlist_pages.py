import pytest

from interventions.models import WaitlistEntry
from interventions.self_service.answers import ask_to_move
from scheduling.contact import opt_out
from scheduling.models import AuditEntry, Clinic
from tests.api_client import Partner
from tests.clinic import appointment, patient, send, staff
from tests.waiting import booking, cancel, freed, offer_to, offered, to_do, waits

pytestmark = pytest.mark.django_db
PAGE = "/admin/interventions/waitlistentry/"
FORM = {"priority": 1, "waiting_since": "2027-03-01", "weekdays": ["3", "1"], "notice_hours": 3}
ENTRY = {"patient_id": "w1", "clinic": "North"}


@pytest.fixture(autouse=True)
def diary(clock):
    clock.move_to("2027-03-10 10:00")
    send(booking(), booking("later", "w1", "2027-04-01 10:00", family_name="Waite"))


@pytest.fixture
def desk(client, diary):
    client.force_login(staff("desk", "Front desk"))
    return client


def adding(who="w1"):
    return f"{PAGE}patients/{patient(who).pk}/"


def test_the_desk_adds_a_patient_from_their_record_changes_it_and_takes_them_off(desk):
    assert adding() in desk.get(f"/admin/interventions/patientsearch/{patient('w1').pk}/").text
    shown = desk.post(adding(), FORM | {"instead_of": appointment("later").pk}, follow=True).text
    assert all(each in shown for each in ("Waite", "Earlier than 1 Apr", "Mon, Wed", "Review"))
    entry = WaitlistEntry.objects.get()
    assert (entry.duration_minutes, entry.visit_type.code) == (20, "Review")

    desk.post(f"{PAGE}{entry.pk}/", FORM | {"priority": 2})
    assert "Urgent" in desk.get(PAGE).text
    assert "Nobody is waiting" in desk.post(f"{PAGE}{entry.pk}/remove/", follow=True).text
    logged = AuditEntry.objects.filter(actor="desk", subject__contains="waitlistentry")
    assert logged.count() == 3


def test_a_refusal_says_why_and_keeps_what_was_typed(desk):
    waits("w1")
    opt_out(patient(), by="test")
    for who, change, says in [
        ("w1", {}, "already waiting"),
        ("p1", {}, "No offer could be made"),
        ("w1", {"weekdays": []}, "at least one day"),
        ("w1", {"waiting_since": "2027-03-11"}, "in the future"),
        ("w1", {"earliest_time": "12:00", "latest_time": "09:00"}, "before the earliest"),
        ("w1", {"instead_of": appointment().pk}, "Select a valid choice"),
    ]:
        shown = desk.post(adding(who), FORM | change | {"note": "Any Friday"}).text
        assert says in shown
        assert "Any Friday" in shown
    assert WaitlistEntry.objects.count() == 1


def test_nobody_is_added_at_another_clinic(desk):
    send(booking("south", "w1", clinic="South"))
    south = Clinic.objects.get(name="South")
    assert desk.post(f"{adding()}?clinic={south.pk}", FORM).status_code == 404


def test_with_no_channel_staff_ring_and_record_the_answer(desk):
    waits("w1"), waits("w2")
    ask_to_move(appointment("later"), via="link")
    cancel()
    assert offered() == ["w1", "w2"]
    before_the_older_request = desk.get("/admin/interventions/followup/").text.split("Move the")[0]
    assert before_the_older_request.count("They accept") == 2
    won, lost = (
        desk.post(f"{PAGE}offers/{offer_to(who).pk}/", {"answer": "accept"}, follow=True).text
        for who in ("w1", "w2")
    )
    assert "goes to Waite" in won
    assert "no longer on offer" in lost
    assert to_do() == [("book", "w1"), ("move", "w1")]
    assert "Accepted, to be booked" in desk.get(f"{PAGE}freed/").text


def test_the_dashboard_counts_slots_freed_and_refilled(client, clock):
    send(booking("a2", "p2", "2027-03-16 10:00"))
    waits("w1")
    cancel(), cancel("a2")
    offered()
    send(booking("new", "w1"))
    clock.move_to("2027-03-18 10:00")
    assert freed() == {"a1": "refilled", "a2": "unused"}
    client.force_login(staff("boss", "Supervisor"))
    query = {"period": "this-month"}
    shown = client.get("/admin/interventions/dashboard/", query).text
    assert "<dt>Slots freed</dt><dd>2</dd>" in shown
    assert "<dt>Refilled</dt><dd>1</dd>" in shown


def test_a_partner_adds_changes_lists_and_removes_an_entry():
    api = Partner()
    sent = ENTRY | {"instead_of_appointment_id": "later", "priority": "soon", "weekdays": [5, 1]}
    added = api.send("waitlist", sent)
    assert added.status_code == 201
    entry, address = added.json(), f"waitlist/{added.json()['waitlist_id']}"
    assert entry.items() >= (sent | {"weekdays": [1, 5], "visit_type": "Review"}).items()
    assert api.send("waitlist", sent).json()["code"] == "already_waiting"

    change = {"provider": "Dr Ray", "visit_type": None}
    assert api.send(address, change).json() == entry | change == api.read(address)
    assert api.send(f"{address}/remove", {}).status_code == 204
    assert api.listed("waitlist", "state") == ["removed"]
    assert api.send(address, change).status_code == 400


def test_a_partner_is_told_which_field_is_wrong():
    api = Partner()
    for name, value in {
        "patient_id": "nobody",
        "clinic": "Nowhere",
        "provider": "Dr Who",
        "instead_of_appointment_id": "a1",
        "duration_minutes": 10**30,
        "notice_hours": -1,
        "last_day": "2020-01-01",
        "earliest_time": "noon",
        "risk": 1,
    }.items():
        faults = api.send("waitlist", ENTRY | {name: value}).json()["faults"]
        assert {fault["field"] for fault in faults} == {name}
    assert not WaitlistEntry.objects.exists()
