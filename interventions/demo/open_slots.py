"""Some of the coming weeks' free times, as a scheduling system would publish them."""

from datetime import UTC, date, datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

from scheduling.models import Appointment, ClinicCode, OpenSlot
from scheduling.open_slots import publish
from scheduling.simulation.diary import OPENS_AT_MINUTE, SLOT_MINUTES, SLOTS_A_DAY
from scheduling.simulation.world import ZONE

DAYS_AHEAD, FREE_A_DAY = range(2, 22), 2


def publish_open_slots(today: date, *, by: str) -> None:
    """Any that turns out to be booked drops out, as it would for a real source."""
    chance, days = Random(0), [today + timedelta(number) for number in DAYS_AHEAD]  # noqa: S311
    for code in ClinicCode.objects.select_related("clinic"):
        booked = Appointment.objects.filter(clinic=code.clinic, day__in=days)
        sessions = sorted(set(booked.values_list("day", "provider__code")))
        slots = [
            OpenSlot(day=day, start=_start(day, place), provider=provider)
            for day, provider in sessions
            for place in chance.sample(range(SLOTS_A_DAY), FREE_A_DAY)
        ]
        for number, slot in enumerate(slots, 1):
            slot.external_id = f"S{code.pk}-{number}"
        publish(code, slots, by=by)


def _start(day: date, place: int) -> datetime:
    midnight = datetime.combine(day, time.min, ZoneInfo(ZONE))
    return (midnight + timedelta(minutes=OPENS_AT_MINUTE + place * SLOT_MINUTES)).astimezone(UTC)
