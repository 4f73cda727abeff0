"""With Twilio's own client, a real SMTP exchange and a partner's server, all on loopback."""

import math
import re

import pytest

from interventions.messages.sending import send_messages
from interventions.webhooks.sending import serve
from scheduling.models import Clinic
from tests.clinic import listed, night, rules, send
from tests.waiting import Phone, booking, cancel, freed, offer_to, offered, to_do, waits

pytestmark = pytest.mark.django_db(transaction=True)
FRIDAY = "2027-03-12 10:00"
LINK = r"https://showup\.test/v/\w+"


def opens(text):
    return Phone(re.search(LINK, text)[0])


def test_from_the_night_to_a_refilled_slot(clock, twilio, smtp, partner):
    diary = [
        booking(start=FRIDAY, phone="+447400123456", given_name="Ada"),
        booking("b1", "w1", "2027-04-20 10:00", phone="+447400123457"),
        booking("b2", "w2", "2027-04-21 10:00", email="bo@example.org"),
    ]
    send(*diary), send(*diary)
    endpoint = partner.endpoint()
    rules(sends_reminders=True, remind_days=2)
    waits("w1"), waits("w2")
    assert listed(night()) == ["p1"]

    clock.move_to("2027-03-10 11:00")
    send_messages()
    assert twilio.numbers() == ["+447400123456"]
    ada = opens(twilio.texts[0]["Body"])
    assert "You have asked to cancel" in ada.taps("cancel").text

    clock.advance(minutes=16)
    assert offered() == ["w1", "w2"]
    send_messages()
    by_text, by_mail = twilio.texts[1]["Body"], smtp.mails[0].get_content()
    assert all("12 March, 10:00" in each and "Ada" not in each for each in (by_text, by_mail))
    assert "You were first" in opens(by_mail).answers("accept")
    assert "no longer free" in opens(by_text).answers("accept")
    send_messages()
    assert "You keep your place" in twilio.texts[2]["Body"]
    assert to_do() == [("book", "w2"), ("cancel", "p1")]

    serve(endpoint.pk, math.inf)
    heard = partner.heard(endpoint)
    assert [each["type"] for each in heard] == [
        "list.ready",
        "appointment.cancellation_requested",
        "waitlist.offer_accepted",
    ]
    assert heard[2]["data"] == {
        "waitlist_id": offer_to("w2").entry_id,
        "patient_id": "w2",
        "clinic": "North",
        "provider": "Dr Ray",
        "visit_type": "Review",
        "start": "2027-03-12T10:00:00+00:00",
        "duration_minutes": 20,
        "freed_appointment_id": "a1",
        "instead_of_appointment_id": None,
    }

    cancel()
    send(booking("new", "w2", FRIDAY))
    assert (freed(), to_do()) == ({"a1": "refilled"}, [])
    send_messages()
    assert "now booked" in smtp.mails[1].get_content()
    assert "no longer booked" in ada.reads()
    assert len(twilio.texts) == 3


def test_an_offer_that_no_message_can_carry_becomes_a_call(clock, twilio):
    clock.move_to("2027-03-10 11:00")
    send(booking(), booking("b1", "bounces", "2027-04-20 10:00", phone="+447400123457"))
    rules(is_sensitive=True)
    waits("bounces"), waits("no phone")
    cancel()
    offered()
    assert to_do() == []
    send_messages()
    assert Clinic.objects.get().name not in twilio.texts[0]["Body"]
    twilio.report(twilio.texts[0], "undelivered", ErrorCode="30005")
    assert offered() == ["bounces", "no phone"]
    assert to_do() == [("offer", "bounces"), ("offer", "no phone")]
