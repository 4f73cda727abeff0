"""One round of refilling. It does whatever is due, so running it twice changes nothing."""

import logging
from collections import defaultdict
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from interventions.answers import lock_person
from interventions.models import FreedSlot, Offer, WaitlistEntry
from interventions.promised_times import freed_and_unpromised
from interventions.teams import adopt_new_clinics
from interventions.waitlist import offers, slots
from interventions.waitlist.candidates import candidates_at
from interventions.waitlist.entries import end_booked, end_outdated, restore_places
from interventions.waitlist.matching import Candidate, next_wave
from interventions.waitlist.settling import settle_slots
from scheduling.bulk import Among
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, DiaryChange

logger = logging.getLogger(__name__)
LOOK_AHEAD = timedelta(days=60)
# Waves begin only when patients are awake to answer them.
WAVES_FROM, WAVES_UNTIL = time(9), time(19)
State = FreedSlot.State


def refill() -> int:
    """At each clinic that has used the waitlist. Returns the number at which it failed."""
    adopt_new_clinics()
    failures = 0
    for clinic in Clinic.objects.filter(pk__in=WaitlistEntry.objects.values("clinic")):
        try:
            _refill_at(clinic, timezone.now())
        except Exception:
            logger.exception("Clinic %s's freed slots could not be offered.", clinic.pk)
            failures += 1
    return failures


def _refill_at(clinic: Clinic, now: datetime) -> None:
    if _is_being_fed(clinic):
        return
    restore_places(clinic, now)
    settle_slots(clinic, now)
    end_booked(clinic)
    end_outdated(clinic, now)
    notice_freed(clinic, now)
    if _is_time_for_offers(clinic, now):
        offer_slots(clinic, now)


def _is_time_for_offers(clinic: Clinic, now: datetime) -> bool:
    """Quiet hours would hold a message back while its offer ran out."""
    moments = now, now + timedelta(hours=1)
    is_quiet = any(clinic.rules.end_of_quiet(each, clinic.timezone) for each in moments)
    local = now.astimezone(ZoneInfo(clinic.timezone))
    return WAVES_FROM <= local.time() < WAVES_UNTIL and not is_quiet


def _is_being_fed(clinic: Clinic) -> bool:
    """Half a file could hold a cancellation, and not yet the booking that took its place."""
    changes = DiaryChange.objects.filter(appointment__clinic=clinic)
    return changes.exclude(pk__in=DiaryChange.objects.delivered()).exists()


def notice_freed(clinic: Clinic, now: datetime) -> None:
    today = local_date(now, clinic.timezone)
    ahead = Appointment.objects.filter(clinic=clinic, day__range=(today, today + LOOK_AHEAD))
    known = FreedSlot.objects.filter(appointment=OuterRef("pk")).exclude(state=State.WITHDRAWN)
    if new := list(slots.free(ahead.filter(~Exists(known)), now).values_list("pk", flat=True)):
        FreedSlot.objects.bulk_create(
            [FreedSlot(appointment_id=pk) for pk in new], ignore_conflicts=True
        )
        again = FreedSlot.objects.filter(Among("appointment", new), state=State.WITHDRAWN)
        again.update(state=State.OPEN)


def offer_slots(clinic: Clinic, now: datetime) -> None:
    idle = _idle().filter(appointment__clinic=clinic)
    idle = idle.select_related("appointment__clinic", "appointment__patient", "appointment__source")
    if not (soonest_first := list(idle.order_by("appointment__start", "pk"))):
        return
    asked = defaultdict(set)
    answered = Offer.objects.filter(slot__in=idle).exclude(state=Offer.State.GONE)
    for offer in answered.select_related("entry__patient"):
        asked[offer.slot_id].add(offer.entry.patient.person_id)

    candidates = candidates_at(clinic, now)
    for slot in soonest_first:
        unasked = (each for each in candidates if each.person not in asked[slot.pk])
        if wave := next_wave(slot, unasked, now):
            _send_wave(slot, wave)
            taken = {each.person for each in wave}
            candidates = [each for each in candidates if each.person not in taken]


def _idle() -> QuerySet[FreedSlot]:
    live = Offer.objects.live().filter(slot=OuterRef("pk"))
    return freed_and_unpromised(FreedSlot.objects.filter(~Exists(live), state=State.OPEN))


@transaction.atomic
def _send_wave(slot: FreedSlot, wave: list[Candidate]) -> None:
    """Another round may be running, so what was read is checked again under the locks."""
    for each in sorted(wave, key=lambda each: each.person):
        lock_person(each.entry.patient)
    offers.lock_slot(slot.pk)
    if not _idle().filter(pk=slot.pk).exists():
        return
    for each in wave:
        is_engaged = Offer.objects.live().filter(entry__patient__in=each.entry.patient.records())
        if WaitlistEntry.objects.waiting().filter(~Exists(is_engaged), pk=each.entry.pk).exists():
            offers.make(slot, each.entry)
