"""A waitlist, a few weeks of its results, and a patient's own pages to try."""

from datetime import timedelta
from random import Random

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from interventions.demo.nights import first_night
from interventions.models import FreedSlot, Offer, WaitlistEntry
from interventions.models.self_service import Via
from interventions.self_service.answers import ask_to_cancel
from interventions.self_service.links import link_for, link_to_offer
from interventions.waitlist.refilling import notice_freed, offer_slots
from interventions.waitlist.slots import SECOND_THOUGHTS
from scheduling.models import Appointment, Clinic
from scheduling.statuses import Status

WAITING_AT_EACH = 6
Priority, State = WaitlistEntry.Priority, FreedSlot.State
PRIORITIES = {Priority.ROUTINE: 6, Priority.SOON: 2, Priority.URGENT: 1}
FATES = {State.REFILLED: 4, State.REBOOKED: 2, State.UNUSED: 4}
# The share of the other slots that were offered too.
OFFERED_IN_VAIN = 0.5


@transaction.atomic
def set_up_waitlist() -> dict[str, str]:
    """Returns the addresses of some patients' own pages, by what each shows."""
    chance, today = Random(0), timezone.localdate()  # noqa: S311
    upcoming = (
        Appointment.objects.filter(status=Status.BOOKED, day__gt=today + timedelta(days=3))
        .exclude(patient__deceased=True)
        .exclude(patient__do_not_contact=True)
        .order_by("start")
    )
    for clinic in Clinic.objects.all():
        soon = upcoming.filter(clinic=clinic)
        for visit in soon.reverse()[:WAITING_AT_EACH]:
            _wait(visit, chance, instead_of=visit)
        _live_past_weeks(clinic, chance)
        if given_up := soon.filter(visit_type=soon.reverse()[0].visit_type_id).first():
            ask_to_cancel(given_up, via=Via.LINK)
            given_up.follow_ups.update(asked_at=F("asked_at") - SECOND_THOUGHTS)
        notice_freed(clinic, timezone.now())
        offer_slots(clinic, timezone.now())

    named = upcoming.filter(clinic__rules__is_sensitive=False, patient__language="English")
    visit = named.filter(follow_ups=None, events=None)[0]
    links = {"A reminder": link_for(visit.patient, [visit])}
    if offer := Offer.objects.filter(state=Offer.State.OPEN).first():
        links["An offer"] = link_to_offer(offer)
    return links


def _wait(visit: Appointment, chance: Random, **more: object) -> WaitlistEntry:
    return WaitlistEntry.objects.create(
        patient_id=visit.patient_id,
        clinic_id=visit.clinic_id,
        visit_type_id=visit.visit_type_id,
        priority=chance.choices(list(PRIORITIES), list(PRIORITIES.values()))[0],
        waiting_since=visit.booked_on or first_night(),
        weekdays=chance.choice(["1234567", "1234567", "1234567", "1245"]),
        **more,
    )


def _live_past_weeks(clinic: Clinic, chance: Random) -> None:
    days = first_night(), timezone.localdate() - timedelta(days=1)
    past = Appointment.objects.filter(clinic=clinic, day__range=days)
    seen = past.filter(status=Status.ATTENDED)[:50]
    for visit, taker in zip(past.filter(status=Status.CANCELLED), seen, strict=False):
        fate = chance.choices(list(FATES), list(FATES.values()))[0]
        slot = FreedSlot.objects.create(appointment=visit, state=fate)
        if fate == State.REFILLED:
            ending, answer = WaitlistEntry.State.BOOKED, Offer.State.BOOKED
        elif chance.random() < OFFERED_IN_VAIN:
            ending, answer = WaitlistEntry.State.ENDED, Offer.State.LAPSED
        else:
            continue
        entry, made_at = _wait(taker, chance, state=ending), slot.start - timedelta(days=1)
        slot.offers.create(entry=entry, state=answer, made_at=made_at, expires_at=slot.start)
