"""Brings freed slots into line with the diary, which has the last word on each."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from interventions.eligibility import contact_stop
from interventions.models import (
    FollowUp,
    FreedSlot,
    Message,
    Offer,
    WaitlistEntry,
    WebhookDelivery,
)
from interventions.self_service.answers import latest_slot
from interventions.waitlist import offers, slots
from interventions.waitlist.telling import tell
from scheduling import audit
from scheduling.bulk import Among
from scheduling.models import Appointment, Clinic
from scheduling.statuses import ABSENT, Status

State = FreedSlot.State
UNSETTLED = (State.OPEN, State.TAKEN)
# A message that is held back for longer gives way to a call.
LONGEST_DELAY = timedelta(minutes=5)
LAST_FEED_WITHIN = timedelta(days=1)


def settle_slots(clinic: Clinic, now: datetime) -> None:
    held = FreedSlot.objects.filter(appointment__clinic=clinic, state__in=UNSETTLED)
    if not (visits := dict(held.values_list("pk", "appointment"))):
        return
    free = slots.free(Appointment.objects.filter(Among("pk", visits.values())), now)
    still_free = set(free.values_list("pk", flat=True))
    on_offer = set(Offer.objects.live().filter(slot__in=held).values_list("slot", flat=True))
    for slot, visit in visits.items():
        if slot in on_offer or visit not in still_free:
            _settle(slot, now, is_free=visit in still_free)


def booking_of(offer: Offer) -> Appointment | None:
    """The patient's own visit at the time that was offered."""
    return _same_time(offer.slot).filter(patient__in=offer.entry.patient.records()).last()


@transaction.atomic
def _settle(pk: int, now: datetime, *, is_free: bool) -> None:
    slot = offers.lock_slot(pk)
    if slot.state not in UNSETTLED:
        return
    if winner := _booked(slot):
        _close(slot, State.REFILLED, but=winner)
        _refilled(winner, now)
    elif is_free:
        if offers.is_promised_elsewhere(slot):
            offers.call_off_open_offers(slot)
        for offer in slot.offers.live().with_details():
            _keep_up(offer, now)
    elif slots.rebooked(Appointment.objects.filter(pk=slot.appointment_id)).exists():
        _close(slot, State.REBOOKED)
    elif slot.start <= now:
        _run_out(slot, now)
    else:
        _close(slot, State.WITHDRAWN)


def _same_time(slot: FreedSlot) -> QuerySet[Appointment]:
    visit = slot.appointment
    return Appointment.objects.filter(clinic=visit.clinic_id, day=visit.day, start=visit.start)


def _booked(slot: FreedSlot) -> Offer | None:
    """Any offer will do, because a patient may ring and be booked without answering it."""
    held = _same_time(slot).exclude(status__in=slots.NOT_HELD).select_related("patient")
    people = {visit.patient.person_id for visit in held}
    made = slot.offers.with_details().order_by("-pk") if people else []
    theirs = [offer for offer in made if offer.entry.patient.person_id in people]
    return min(theirs, key=lambda offer: offer.state != Offer.State.ACCEPTED, default=None)


def _close(slot: FreedSlot, state: str, but: Offer | None = None) -> None:
    if but and but.state == Offer.State.OPEN:
        offers.end(but, Offer.State.GONE)
    offers.call_off_open_offers(slot)
    for offer in slot.offers.filter(state=Offer.State.ACCEPTED).with_details():
        if offer != but:
            offers.fall_through(offer)
    FreedSlot.objects.filter(pk=slot.pk).update(state=state)


def _refilled(offer: Offer, now: datetime) -> None:
    entry, was_accepted = offer.entry, offer.state == Offer.State.ACCEPTED
    offers.end(offer, Offer.State.BOOKED)
    booking = booking_of(offer)
    waiting = WaitlistEntry.objects.waiting().filter(pk=entry.pk)
    waiting.update(state=WaitlistEntry.State.BOOKED, booked_as=booking)
    _drop_unsent_request(offer)
    tell("offer_booked", offer, until=offer.slot.start)
    former = latest_slot(entry.instead_of) if entry.instead_of else None
    if was_accepted and former and former.status == Status.BOOKED and former != booking:
        # The source added a visit instead of moving theirs, so they now have two.
        former.follow_ups.filter(closed_at=None).update(
            closed_as=FollowUp.Closure.DROPPED, closed_at=now
        )
        former.follow_ups.create(
            kind=FollowUp.Kind.CANCEL,
            patient_id=former.patient_id,
            clinic_id=former.clinic_id,
            asked_at=now,
            details=_("They took an earlier time from the waitlist in its place."),
        )
    what, patients = "Waitlist offer: booked", [entry.patient_id]
    audit.record(audit.Action.CHANGED, what, by="waitlist", patients=patients, subject=offer)


def _run_out(slot: FreedSlot, now: datetime) -> None:
    """A booking made on the day may reach us only with that night's file."""
    accepted = slot.offers.filter(state=Offer.State.ACCEPTED).first()
    if accepted and now < slot.start + LAST_FEED_WITHIN:
        _drop_unsent_request(accepted)
        return
    is_kept = slot.appointment.status not in (*slots.NOT_HELD, *ABSENT, Status.BOOKED)
    _close(slot, State.WITHDRAWN if is_kept else State.UNUSED)


def _drop_unsent_request(offer: Offer) -> None:
    said = WebhookDelivery.objects.filter(appointment=offer.visit, given_in=audit.key_of(offer))
    said.waiting().end_as(WebhookDelivery.State.DROPPED)
    said.update(is_withdrawn=True)


def _keep_up(offer: Offer, now: datetime) -> None:
    if offer.state == Offer.State.ACCEPTED:
        requests = offer.follow_ups.filter(kind=FollowUp.Kind.BOOK)
        if requests.filter(closed_as=FollowUp.Closure.DROPPED).exists():
            offers.fall_through(offer)
    elif offer.entry.state != WaitlistEntry.State.WAITING or contact_stop(offer.entry.patient, now):
        offers.end(offer, Offer.State.GONE)
    elif not offer.by_call and _went_unheard(offer, now):
        offers.hand_to_staff(offer)
    elif offer.expires_at <= now:
        offers.end(offer, Offer.State.LAPSED)


def _went_unheard(offer: Offer, now: datetime) -> bool:
    message = Message.objects.filter(kind="offer", key=str(offer.pk))
    is_on_its_way = message.waiting().filter(due_at__lt=now + LONGEST_DELAY).exists()
    may_yet_go = is_on_its_way and offer.expires_at > now
    return not may_yet_go and not message.gone().exists()
