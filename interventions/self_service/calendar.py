"""A visit as a calendar file. Calendars are often shared, so it holds no name and no link."""

from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from icalendar import Calendar, Event

from interventions.self_service.showing import Visit
from scheduling.models import Appointment

USUAL_MINUTES = 30


def as_calendar(shown: Visit) -> bytes:
    """A moved visit keeps its UID and has a higher sequence, so it replaces the earlier entry."""
    visit, event = shown.appointment, Event()
    slots = Appointment.objects.filter(
        source=visit.source_id, external_id=visit.external_id, is_current=False
    )
    event.add("uid", salted_hmac(__name__, f"{visit.source_id}:{visit.external_id}").hexdigest())
    event.add("sequence", slots.count())
    event.add("dtstamp", timezone.now())
    event.add("dtstart", visit.start or visit.day)
    if visit.start:
        event.add("dtend", visit.start + timedelta(minutes=visit.duration_minutes or USUAL_MINUTES))
    event.add("summary", _("Appointment"))
    event.add("class", "PRIVATE")
    if shown.place:
        event.add("location", shown.place)
    calendar = Calendar()
    calendar.add("prodid", "-//Showup//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    return bytes(calendar.to_ical())
