"""Whom a freed slot would suit, and whose turn it is."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import islice

from interventions.models import FreedSlot, WaitlistEntry

WAVE = 3


@dataclass(frozen=True)
class Candidate:
    entry: WaitlistEntry
    # The day of the visit that they would bring forward.
    before: date | None = None
    # Days on which they are due at this clinic anyway.
    booked_days: Collection[date] = ()
    # When their other visits, anywhere, begin and end.
    busy: Collection[tuple[datetime, datetime]] = ()

    @property
    def person(self) -> int:
        return self.entry.patient.person_id


def next_wave(slot: FreedSlot, in_turn: Iterable[Candidate], now: datetime) -> list[Candidate]:
    """All of one priority, so that nobody loses a race to someone who was to come after them."""
    suited = (each for each in in_turn if _wants(each, slot) and _can_come(each, slot, now))
    first = list(islice(suited, WAVE))
    wave: dict[int, Candidate] = {}
    for each in first:
        if each.entry.priority == first[0].entry.priority:
            wave.setdefault(each.person, each)
    return list(wave.values())


def _wants(candidate: Candidate, slot: FreedSlot) -> bool:
    entry, visit = candidate.entry, slot.appointment
    if visit.duration_minutes:
        is_long_enough = visit.duration_minutes >= (entry.duration_minutes or 0)
    else:
        # Only the visit type can vouch for a slot of unknown length.
        is_long_enough = not entry.duration_minutes or bool(entry.visit_type_id)
    return (
        entry.provider_id in (None, visit.provider_id)
        and entry.visit_type_id in (None, visit.visit_type_id)
        and is_long_enough
        and visit.day < (candidate.before or date.max)
        and candidate.person != visit.patient.person_id
        and entry.patient.source.is_simulated == visit.source.is_simulated
    )


def _can_come(candidate: Candidate, slot: FreedSlot, now: datetime) -> bool:
    entry, visit = candidate.entry, slot.appointment
    time = visit.local(slot.start).time()
    end = slot.start + timedelta(minutes=visit.duration_minutes or 1)
    return (
        str(visit.day.isoweekday()) in entry.weekdays
        and (entry.first_day or date.min) <= visit.day <= (entry.last_day or date.max)
        and (entry.earliest_time or time.min) <= time <= (entry.latest_time or time.max)
        and slot.start - now >= timedelta(hours=entry.notice_hours)
        and visit.day not in candidate.booked_days
        and not any(begins < end and slot.start < ends for begins, ends in candidate.busy)
    )
