"""What happens to a reminder when what it rested on is taken back."""

import re

import pytest

from interventions.calls import Call, record_unlisted_call
from interventions.follow_ups import close
from interventions.models import FollowUp
from interventions.self_service.answers import ask_to_cancel
from scheduling.models import Batch
from scheduling.undo.applying import undo_import
from tests.clinic import appointment, patient, staff
from tests.reminding import ANN, book, booking, round_at
from tests.waiting import Phone, to_do

TEN = "2027-03-10 10:00"


def phone_with(text):
    return Phone(re.search(r"https://\S+", text["Body"])[0])


def undo_last_import():
    undo_import(Batch.objects.latest("pk"), by="test")


def test_a_visit_whose_request_is_dropped_gets_its_reminder(twilio, clock):
    book(booking())
    ask_to_cancel(appointment(), via="link")
    round_at(clock, TEN)
    assert twilio.texts == []
    close(FollowUp.objects.get(), "dropped", by=staff())
    round_at(clock, "2027-03-10 11:00")
    assert twilio.numbers() == [ANN]


@pytest.mark.parametrize("how", ["by a caller", "by the source"])
def test_a_link_stops_working_when_its_number_proves_not_to_be_theirs(reminded, how):
    phone = phone_with(reminded)
    assert "13 March" in phone.reads()
    if how == "by a caller":
        call = Call("wrong_number", phone=patient().phone)
        record_unlisted_call(patient(), [appointment().clinic], call, by=staff())
    else:
        book(booking(phone="07700 900333"))
    assert (phone.taps("cancel").status_code, to_do()) == (404, [])


def test_a_link_does_not_call_a_visit_off_because_its_import_was_undone(reminded, twilio, clock):
    undo_last_import()
    book(booking())
    assert "no longer booked" not in phone_with(reminded).reads()
    round_at(clock, "2027-03-10 12:00")
    assert "13 March" in phone_with(twilio.texts[-1]).reads()
    assert to_do() == []


def test_a_patient_who_was_sent_a_time_from_an_undone_import_is_rung(reminded, twilio, clock):
    book(booking(start="2027-03-12 15:00"))
    round_at(clock, "2027-03-10 11:00")
    assert "12 March" in twilio.texts[-1]["Body"]
    undo_last_import()
    round_at(clock, "2027-03-10 11:30")
    assert to_do() == []
    round_at(clock, "2027-03-10 12:30")
    round_at(clock, "2027-03-10 12:31")
    assert to_do() == [("ring", "p1")]
    assert "Fri 12 Mar 2027, 15:00" in FollowUp.objects.get().details
