"""The waitlist, when times and patients are also being booked in other ways."""

import re
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import pytest
from django.db import connection

from interventions.calls import Call, record_unlisted_call, undo_call
from interventions.claims import CannotCall
from interventions.follow_ups import close
from interventions.messages.sending import send_messages
from interventions.models import FollowUp, WaitlistEntry
from interventions.new_times import slots_for
from interventions.setup.merging import merge_clinics
from interventions.waitlist import offers
from interventions.waitlist.entries import remove_entry, save_entry
from scheduling.merges import merge_patients
from scheduling.models import Batch, Clinic, OpenSlot, Source
from scheduling.undo.applying import undo_import
from tests.api_client import Partner
from tests.clinic import appointment, patient, rolled_back, send, staff
from tests.processes import together
from tests.waiting import MONDAY, Phone, booking, cancel, freed, offer_to, offered, to_do, waits

pytestmark = pytest.mark.django_db
APRIL, MAY, THURSDAY = "2027-04-01 10:00", "2027-05-04 10:00", "2027-03-11 09:00"


@pytest.fixture(autouse=True)
def diary(db, clock):
    clock.move_to("2027-03-10 10:00")
    send(booking(), booking("a2", "p2", APRIL), booking("a3", "p3", MAY))


def publish(**starts):
    slots = [{"slot_id": id, "start": at, "provider": "dr ray"} for id, at in starts.items()]
    body = {"clinic": "North", "slots": slots}
    assert Partner().put("/api/v1/open-slots/", body, "application/json").status_code == 200


def open_to(id):
    return sorted(slots_for(appointment(id)).values_list("external_id", flat=True))


def choose(slot, by, id="a2"):
    moving = appointment(id)
    chosen = {moving: OpenSlot.objects.get(external_id=slot)}
    call = Call("reached", {moving: "move"}, new_slots=chosen)
    return record_unlisted_call(moving.patient, [moving.clinic], call, by=by)


def states():
    freed()
    return list(WaitlistEntry.objects.order_by("pk").values_list("state", flat=True))


class TestATimeThatIsAlsoPublished:
    @pytest.fixture(autouse=True)
    def _on_offer(self, diary):
        waits("w1")
        cancel()
        publish(same=MONDAY, overlapping="2027-03-15 09:50", next="2027-03-15 10:20")
        assert offered() == ["w1"]

    def test_once_accepted_no_caller_can_choose_it(self):
        offers.accept(offer_to("w1"), via="link")
        assert open_to("a2") == ["next"]
        with pytest.raises(CannotCall):
            choose("same", staff())
        offers.decline(offer_to("w1"), via="link")
        assert open_to("a2") == ["next", "overlapping", "same"]

    @pytest.mark.parametrize("slot", ["same", "overlapping"])
    def test_once_chosen_it_cannot_be_accepted(self, slot):
        choose(slot, staff())
        assert not offers.accept(offer_to("w1"), via="link")

    def test_its_offers_are_called_off_until_the_choice_is_undone(self):
        call = choose("same", caller := staff())
        assert offered() == offered() == []
        undo_call(call, by=caller)
        assert offered() == ["w1"]

    @pytest.mark.django_db(transaction=True)
    @pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer at a time")
    def test_a_choice_and_an_acceptance_at_once_do_not_both_win(self, monkeypatch):
        caller, both_have_checked = staff(), Barrier(2)

        def wait_for_the_other(*args, **options):
            with suppress(BrokenBarrierError):
                both_have_checked.wait(timeout=2)

        def try_to_choose():
            with suppress(CannotCall):
                return bool(choose("same", caller))
            return False

        monkeypatch.setattr("interventions.answers.announce_answer", wait_for_the_other)
        monkeypatch.setattr(offers, "announce_acceptance", wait_for_the_other)
        won = together(try_to_choose, lambda: offers.accept(offer_to("w1"), via="link"))
        assert sorted(won) == [False, True]

    def test_the_next_time_is_no_rival(self):
        choose("next", staff())
        assert offers.accept(offer_to("w1"), via="link")

    def test_a_choice_or_a_booking_takes_the_times_that_it_overlaps(self):
        choose("same", staff())
        assert open_to("a3") == ["next"]
        send(booking("long", "p4", "2027-03-15 10:10", duration_minutes=30))
        assert open_to("a3") == []


class TestBookedSomeOtherWay:
    def test_which_bookings_end_a_wait_for_a_new_visit(self, clock):
        send(booking("had", "w1", MAY))
        waits("w1", visit_type=appointment().visit_type, last_day="2027-04-30")
        clock.move_to("2027-03-11 10:00")
        cases = [
            ("booked", {}),
            ("booked", {"booked_at": "2027-03-10 15:00"}),
            ("booked", {"booked_at": "2027-03-11"}),
            ("booked", {"start": "2027-03-11 09:30", "status": "attended"}),
            ("waiting", {"booked_at": "2027-03-10 10:05"}),
            ("waiting", {"booked_at": "2027-03-10"}),
            ("waiting", {"visit_type": "Scan"}),
            ("waiting", {"clinic": "South"}),
            ("waiting", {"start": "2027-05-01 10:00"}),
            ("waiting", {"status": "cancelled"}),
            ("waiting", {"id": "had"}),
        ]
        usual = {"id": "new", "who": "w1", "start": APRIL, "booked_at": THURSDAY}
        for state, differences in cases:
            with rolled_back():
                send(booking(**usual | differences))
                assert states() == [state], differences

    def test_an_offer_that_is_out_passes_to_the_next(self, clock):
        waits("w1", priority=2), waits("w2")
        cancel()
        assert offered() == ["w1"]
        clock.advance(minutes=90)
        send(booking("new", "w1", APRIL, booked_at="2027-03-10 11:20"))
        assert (offered(), to_do()) == (["w2"], [("offer", "w2")])

    def test_one_booked_as_they_were_added_is_offered_only_earlier_times(self):
        waits("w1")
        send(booking("new", "w1", "2027-03-20 10:00", booked_at="2027-03-10"))
        cancel("a2")
        assert offered() == []
        cancel()
        assert offered() == ["w1"]

    @pytest.mark.parametrize(("by", "state"), [("patient", "booked"), ("clinic", "waiting")])
    def test_a_visit_that_is_brought_forward(self, by, state):
        waits("p3", instead_of=appointment("a3"))
        send(booking("a3", "p3", APRIL, changed_by=by))
        assert states() == [state]

    @pytest.mark.parametrize("start", [MONDAY, APRIL])
    def test_undoing_the_import_gives_their_place_back(self, clock, start):
        waits("w1")
        cancel()
        offered()
        clock.move_to("2027-03-11 10:00")
        send(booking("new", "w1", start, booked_at=THURSDAY))
        assert states() == ["booked"]
        undo_import(Batch.objects.latest("pk"), by="test")
        clock.advance(minutes=61)
        assert states() == ["waiting"]


@pytest.mark.parametrize("who_removes", ["staff", "patient"])
def test_coming_off_the_list_does_not_give_away_a_time_that_staff_have_booked(clock, who_removes):
    entry, _ = waits("w1", priority=2), waits("w2")
    cancel("a2")
    offered()
    earlier_link = Phone.offered_to("w1")
    earlier_link.answers("decline")
    cancel()
    offered()
    offers.decline(offer_to("w2"), via="link")
    offers.accept(offer_to("w1"), via="link")
    close(FollowUp.objects.open().get(), "done", by=staff())
    if who_removes == "staff":
        remove_entry(entry, by="test")
    else:
        earlier_link.answers("leave")
    assert (offered(), freed()["a1"]) == ([], "taken")
    send(booking("new", "w1"))
    assert freed()["a1"] == "refilled"


@pytest.mark.parametrize("merged", ["patients", "clinics"])
def test_two_entries_that_a_merge_made_alike_can_be_changed_and_are_left_together(merged):
    entry = waits("w1")
    if merged == "patients":
        waits("twin")
        merge_patients(patient("twin"), patient("w1"), by="test")
    else:
        send(booking("s1", "p4", APRIL, clinic="South"))
        south = Clinic.objects.get(name="South")
        save_entry(WaitlistEntry(patient=patient("w1"), clinic=south), by="test")
        merge_clinics(south, entry.clinic, by="test")
    entry.note = "Mornings are best"
    save_entry(entry, by="test")
    cancel()
    assert offered() == ["w1"]
    Phone.offered_to("w1").answers("leave")
    assert states() == ["removed", "removed"]


def test_a_simulated_slot_is_not_offered_to_a_real_patient():
    waits("w1")
    send(booking("s1", "s1", clinic="Made up", provider="Dr Oz"), source="simulated")
    Source.objects.filter(name="simulated").update(is_simulated=True)
    merge_clinics(Clinic.objects.get(name="Made up"), appointment().clinic, by="test")
    cancel("s1", source="simulated")
    assert (freed(), offered()) == ({"s1": "open"}, [])


@pytest.mark.parametrize(("start", "count"), [(MONDAY, 1), (APRIL, 0)])
def test_news_of_a_booking_is_not_sent_once_it_has_moved(twilio, clock, start, count):
    waits("w1")
    send({"appointment_id": "w1-past", "phone": "+447700900111"})
    cancel()
    offered()
    offers.accept(offer_to("w1"), via="link")
    clock.move_to("2027-03-10 22:00")
    send(booking("new", "w1"))
    assert freed() == {"a1": "refilled"}
    send(booking("new", "w1", start))
    clock.move_to("2027-03-11 08:00")
    send_messages()
    assert len(re.findall("now booked", str(twilio.texts))) == count
