"""A clinic whose reminders are about to fall due."""

from interventions.messages.sending import send_messages
from interventions.models import Message
from scheduling.models import Clinic
from tests.clinic import send, visit

ANN, BOB = "+447700900111", "+447700900222"
DETAILS = {
    "p1": {"given_name": "Ann", "phone": "07700 900111", "email": "ann@example.org"},
    "p2": {"given_name": "Bob", "phone": "07700 900222", "email": "bob@example.org"},
}


def booking(id="a1", patient="p1", start="2027-03-13 10:00", **more):
    """Three days from the test clock's today, unless told otherwise."""
    return visit(id, patient, start, **DETAILS.get(patient, {}) | more)


def book(*bookings):
    """By a live feed, since a source's first load is history and messages nobody."""
    if not Clinic.objects.exists():
        send(visit("old", "old", "2027-02-01 10:00", "attended"))
    receipt = send(*bookings)
    assert receipt.rejections.is_empty()
    Clinic.objects.filter(country="").update(country="GB")


def round_at(clock, local):
    clock.move_to(local)
    send_messages()


def outbox():
    return list(Message.objects.order_by("pk").values_list("state", "reason"))
