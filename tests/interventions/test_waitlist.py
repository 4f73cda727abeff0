import threading
from contextlib import suppress
from datetime import date, time

import pytest
from django.db import connection

from interventions.follow_ups import close
from interventions.models import FollowUp, Offer, WaitlistEntry, WebhookDelivery
from interventions.self_service import answers
from interventions.waitlist import offers, slots
from interventions.waitlist.figures import refill_figures
from interventions.waitlist.refilling import refill
from scheduling.contact import opt_out
from scheduling.merges import merge_patients
from scheduling.models import Clinic, Provider, VisitType
from tests.clinic import TODAY, appointment, at, patient, rolled_back, send, staff
from tests.processes import together
from tests.waiting import MONDAY, Phone, booking, cancel, freed, offer_to, offered, to_do, waits

pytestmark = pytest.mark.django_db
with_threads = pytest.mark.django_db(transaction=True)
URGENT = WaitlistEntry.Priority.URGENT


@pytest.fixture(autouse=True)
def diary(clock):
    clock.move_to("2027-03-10 10:00")
    send(booking(), booking("a2", "p2", "2027-03-15 10:20"))


@pytest.fixture
def two_offers():
    waits("w1"), waits("w2")
    cancel()
    assert offered() == ["w1", "w2"]


def asked_to_cancel(clock):
    answers.ask_to_cancel(appointment(), via="link")
    clock.advance(minutes=16)


def test_when_a_slot_is_free(clock):
    def close_clinic():
        Clinic.objects.get().closures.create(first_day="2027-03-15", last_day="2027-03-15")

    def ask():
        asked_to_cancel(clock)

    def book(start=MONDAY, **more):
        return lambda: send(booking("a3", "p3", start, **more))

    def by(who, id="a1"):
        return lambda: cancel(id, who)

    def move(start, who="patient"):
        return lambda: send(booking(start=start, changed_by=who))

    cases = {
        "cancelled by the patient": (True, [cancel]),
        "moved by the patient": (True, [move("2027-03-17 10:00")]),
        "asked to cancel": (True, [ask]),
        "asked, and entered as the clinic's": (True, [ask, by("clinic")]),
        "by nobody named, and the session runs": (True, [by(None)]),
        "another provider's booking at that time": (True, [cancel, book(provider="Dr Oz")]),
        "a booking that ends as it begins": (True, [cancel, book("2027-03-15 09:40")]),
        "only just asked": (False, [lambda: answers.ask_to_cancel(appointment(), via="link")]),
        "asked, and thought again": (
            False,
            [ask, lambda: answers.confirm(appointment(), via="link")],
        ),
        "asked to move": (
            False,
            [
                lambda: answers.ask_to_move(appointment(), via="link"),
                lambda: clock.advance(hours=1),
            ],
        ),
        "cancelled by the clinic": (False, [by("clinic")]),
        "moved by the clinic": (False, [move("2027-03-17 10:00", "clinic")]),
        "the whole session, by nobody named": (False, [by(None), by(None, "a2")]),
        "the clinic then called the session off": (False, [cancel, by("clinic", "a2")]),
        "loaded as history": (False, [lambda: cancel(is_history=True)]),
        "entered in error": (False, [lambda: send(booking(status="entered_in_error"))]),
        "rebooked": (False, [cancel, book()]),
        "partly rebooked": (False, [cancel, book("2027-03-15 09:50")]),
        "double-booked": (False, [book(), cancel]),
        "moved by ten minutes": (False, [move("2027-03-15 09:50")]),
        "the clinic is closed": (False, [cancel, close_clinic]),
    }
    waits("w1")
    found = {}
    for name, (_, steps) in cases.items():
        with rolled_back():
            for step in steps:
                step()
            found[name] = freed() == {"a1": "open"}
            assert found[name] or not freed(), name
    assert found == {name: is_free for name, (is_free, _) in cases.items()}


def test_with_no_providers_only_a_later_booking_takes_the_slot():
    tuesday = {"start": "2027-03-16 10:00", "provider": None}
    send(booking("b1", "p3", **tuesday), booking("b2", "p4", **tuesday))
    waits("w1")
    cancel("b1")
    assert freed() == {"b1": "open"}
    send(booking("b3", "p5", **tuesday))
    assert freed() == {"b1": "rebooked"}


def test_a_time_that_is_given_up_twice_is_offered_once():
    waits("w1"), waits("w2", priority=URGENT)
    cancel()
    send(booking("a3", "p3"))
    cancel("a3")
    assert (freed(), offered()) == ({"a3": "open"}, ["w2"])


def test_whom_a_slot_suits():
    send(booking("other", "p3", "2027-03-16 10:00", provider="Dr Oz", visit_type="Scan"))
    send(booking("later", "w1", "2027-04-01 10:00"), booking("sooner", "w1", "2027-03-12 10:00"))
    cancel()
    entry, monday = waits("w1"), date(2027, 3, 15)
    suits = [
        {"provider": appointment().provider, "visit_type": appointment().visit_type},
        {"duration_minutes": 20, "weekdays": "1", "notice_hours": 119},
        {"earliest_time": time(10), "latest_time": time(10)},
        {"first_day": monday, "last_day": monday, "instead_of": appointment("later")},
    ]
    does_not = [
        {"provider": Provider.objects.get(code="Dr Oz")},
        {"visit_type": VisitType.objects.get(code="Scan")},
        {"duration_minutes": 21},
        {"weekdays": "2345"},
        {"earliest_time": time(10, 1)},
        {"latest_time": time(9, 59)},
        {"first_day": date(2027, 3, 16)},
        {"last_day": date(2027, 3, 14)},
        {"notice_hours": 121},
        {"instead_of": appointment("sooner")},
        {"patient": patient("p1")},
        {"patient": patient("p2")},
    ]
    for wishes in suits + does_not:
        with rolled_back():
            WaitlistEntry.objects.filter(pk=entry.pk).update(**wishes)
            assert bool(offered()) == (wishes in suits), wishes
    send(booking("clash", "w1", "2027-03-15 09:50", clinic="South", provider="Dr Oz"))
    assert offered() == []


def test_waves_are_small_go_by_priority_and_time_waited_and_expire(clock):
    for number in range(1, 5):
        waits(f"w{number}", waiting_since=date(2027, 3, 10 - number))
    waits("urgent", priority=URGENT)
    cancel()
    assert offered() == offered() == ["urgent"]
    assert to_do() == [("offer", "urgent")]
    clock.advance(minutes=121)
    assert not offers.accept(offer_to("urgent"), via="link")
    assert offered() == ["w4", "w3", "w2"]
    for who in ("w4", "w3", "w2"):
        assert "You keep your place" in Phone.offered_to(who).answers("decline")
    assert offered() == ["w1"]
    assert to_do() == [("offer", "w1")]


def test_no_wave_begins_at_night_and_a_call_waits_for_the_clinic_to_open(clock):
    waits("w1")
    send(booking("a3", "p3", "2027-03-16 10:00"))
    clock.move_to("2027-03-13 03:00")
    cancel("a3")
    assert offered() == []
    clock.move_to("2027-03-13 11:00")
    assert offered() == ["w1"]
    assert offer_to("w1").expires_at == at("2027-03-15 11:00")


def test_the_dead_and_the_opted_out_get_no_offer_and_merged_records_get_one():
    for who in ("dead", "out", "twin", "twin2"):
        waits(who)
    send({"appointment_id": "dead-past", "deceased": True})
    opt_out(patient("out"), by="test")
    merge_patients(patient("twin2"), patient("twin"), by="test")
    send(booking("a3", "p3", "2027-03-16 10:00"))
    cancel(), cancel("a3")
    assert offered() == ["twin"]
    assert patient("dead").waitlist_entries.get().state == "ended"


def test_an_acceptance_stays_with_staff_until_the_source_shows_the_booking(two_offers, clock):
    first, second = Phone.offered_to("w2"), Phone.offered_to("w1")
    for _ in range(2):
        assert "not booked until the clinic confirms" in first.answers("accept")
    assert "no longer free" in second.answers("accept")
    assert (to_do(), freed()) == ([("book", "w2")], {"a1": "taken"})

    close(FollowUp.objects.open().get(), "done", by=staff())
    assert "You were first" in first.answers("decline")
    assert to_do() == []
    clock.advance(hours=2)
    send(booking("a2", "p2", "2027-03-15 10:20"))
    assert to_do() == [("book", "w2")]

    send(booking("new", "w2"))
    assert (freed(), to_do()) == ({"a1": "refilled"}, [])
    assert "has booked this time for you" in first.reads()
    assert [entry.patient.external_id for entry in WaitlistEntry.objects.waiting()] == ["w1"]
    figures = refill_figures(Clinic.objects.all(), TODAY, date(2027, 3, 31))
    assert figures == {"freed": 1, "offered": 1, "refilled": 1, "rebooked": 0, "waiting": 1}


@pytest.mark.parametrize(("id", "left"), [("later", []), ("new", [("cancel", "w1")])])
def test_a_visit_that_is_brought_forward_leaves_no_second_booking(id, left):
    send(booking("later", "w1", "2027-04-01 10:00"))
    waits("w1", instead_of=appointment("later"))
    cancel()
    offered()
    assert offers.accept(offer_to("w1"), via="link")
    send(booking(id, "w1"))
    assert (freed()["a1"], to_do()) == ("refilled", left)


def test_an_entry_follows_its_visit_and_ends_with_it():
    send(booking("later", "w1", "2027-04-01 10:00"))
    waits("w1", instead_of=appointment("later"))
    send(booking("later", "w1", "2027-04-08 10:00", changed_by="clinic"))
    refill()
    assert WaitlistEntry.objects.get().state == "waiting"
    cancel("later")
    refill()
    assert WaitlistEntry.objects.get().state == "ended"


def test_a_slot_that_was_rebooked_since_the_last_round_cannot_be_accepted(two_offers):
    send(booking("a3", "p3"))
    assert not offers.accept(offer_to("w1"), via="link")
    assert (freed(), offered(), to_do()) == ({"a1": "rebooked"}, [], [])


@pytest.mark.parametrize("mishap", ["rebooked", "reinstated", "dropped", "never entered"])
def test_an_acceptance_that_falls_through_is_withdrawn_and_the_patient_is_rung(
    two_offers, partner, clock, mishap
):
    partner.endpoint()
    offers.accept(offer_to("w1"), via="link")
    {
        "rebooked": lambda: send(booking("a3", "p3")),
        "reinstated": lambda: send(booking(updated_at="2027-03-10 10:30")),
        "dropped": lambda: close(FollowUp.objects.open().get(), "dropped", by=staff()),
        "never entered": lambda: clock.move_to("2027-03-16 10:01"),
    }[clock.advance(hours=1) or mishap]()
    assert offered() == (["w2"] if mishap == "dropped" else [])
    assert offered("fell_through") == ["w1"]
    assert ("ring", "w1") in to_do()
    assert WebhookDelivery.objects.get().state == "dropped"
    assert WaitlistEntry.objects.waiting().count() == 2


def test_giving_an_acceptance_back_or_leaving_passes_the_slot_on(two_offers):
    phone = Phone.offered_to("w1")
    phone.answers("accept")
    phone.answers("decline")
    assert offered() == ["w2"]
    assert "no longer on the waitlist" in Phone.offered_to("w2").answers("leave")
    assert (offered(), to_do(), freed()) == ([], [], {"a1": "open"})


def test_a_patient_gets_their_time_back_only_until_someone_accepts_it(clock):
    waits("w1")
    asked_to_cancel(clock)
    assert offered() == ["w1"]
    answers.confirm(appointment(), via="link")
    assert (freed(), offered()) == ({"a1": "withdrawn"}, [])
    asked_to_cancel(clock)
    assert offered() == ["w1"]
    assert offers.accept(offer_to("w1"), via="link")
    with pytest.raises(answers.CannotAnswer):
        answers.confirm(appointment(), via="link")


@pytest.fixture
def meeting(monkeypatch):
    """Holds each thread after its check until the other has made its own, if it can get there."""
    barrier = threading.Barrier(2)

    def pause_after(module, name):
        check = getattr(module, name)

        def pausing(*args):
            found = check(*args)
            bool(found)
            with suppress(threading.BrokenBarrierError):
                barrier.wait(0.5 if connection.vendor == "postgresql" else 0.01)
            return found

        monkeypatch.setattr(module, name, pausing)

    return pause_after


@with_threads
def test_the_first_of_two_acceptances_at_once_wins(two_offers, meeting):
    meeting(slots, "free")
    racing = [lambda offer=offer: offers.accept(offer, via="link") for offer in Offer.objects.all()]
    assert sorted(together(*racing)) == [False, True]
    assert sorted(Offer.objects.values_list("state", flat=True)) == ["accepted", "gone"]
    assert [kind for kind, _ in to_do()] == ["book"]


@with_threads
def test_a_change_of_mind_and_an_acceptance_at_once_do_not_both_win(clock, meeting):
    waits("w1")
    asked_to_cancel(clock)
    offered()
    meeting(slots, "free"), meeting(answers, "is_settled")

    def think_again():
        with suppress(answers.CannotAnswer):
            return answers.confirm(appointment(), via="link")
        return False

    won = together(think_again, lambda: offers.accept(offer_to("w1"), via="link"))
    assert sorted(won) == [False, True]


@with_threads
def test_two_rounds_at_once_send_one_wave():
    for number in range(4):
        waits(f"w{number}")
    cancel()
    assert together(refill, refill) == [0, 0]
    assert Offer.objects.count() == 3
