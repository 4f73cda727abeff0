"""An offer's life. Each change is made under `lock_slot`, and under `lock_person` before that."""

from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import AbstractBaseUser
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.answers import lock_person
from interventions.models import FollowUp, FreedSlot, Offer, WaitlistEntry
from interventions.promised_times import freed_and_unpromised
from interventions.self_service.answers import actor
from interventions.waitlist import slots
from interventions.waitlist.telling import announce_acceptance, tell
from interventions.webhooks.events import withdraw_answer
from scheduling import audit
from scheduling.models import Appointment
from scheduling.working_days import WorkingDays

OPEN_FOR = timedelta(hours=2)
# Staff need this long to enter the booking, and the patient to set off.
CLOSES_BEFORE = timedelta(hours=1)
# A call that arises outside these hours is made at the next opening.
CALLS_FROM, CALLS_UNTIL = time(9), time(15)
State, Kind, Closure = Offer.State, FollowUp.Kind, FollowUp.Closure


def lock_slot(slot: int) -> FreedSlot:
    return FreedSlot.objects.select_for_update(no_key=True).get(pk=slot)


def make(slot: FreedSlot, entry: WaitlistEntry) -> Offer:
    now = timezone.now()
    offer = slot.offers.create(entry=entry, made_at=now, expires_at=_deadline(slot, now))
    if not tell("offer", offer, until=offer.expires_at):
        hand_to_staff(offer)
    _log(offer, audit.Action.ADDED, "waitlist")
    return offer


def hand_to_staff(offer: Offer) -> None:
    """For a patient whom no message reaches. They keep their turn while the clinic is shut."""
    clinic = offer.visit.clinic
    local = offer.visit.local(timezone.now())
    day = local.date() + timedelta(days=local.time() > CALLS_UNTIL)
    day = WorkingDays([clinic.opening_days()]).on_or_after(day)
    opening = datetime.combine(day, CALLS_FROM, ZoneInfo(clinic.timezone))
    offer.by_call, offer.expires_at = True, _deadline(offer.slot, max(local, opening))
    offer.save(update_fields=["by_call", "expires_at"])
    _leave_for_staff(offer, Kind.OFFER)


@transaction.atomic
def accept(offer: Offer, *, via: str = "", by: AbstractBaseUser | None = None) -> bool:
    """Whether the slot is theirs. It takes the patient's `via`, or else the member of staff."""
    offer = _held(offer)
    if offer.state in (State.ACCEPTED, State.BOOKED):
        return True
    has_died = offer.entry.patient.records().filter(deceased=True).exists()
    if not offer.is_open or has_died or offer.entry.state != WaitlistEntry.State.WAITING:
        return False
    is_free = slots.free(Appointment.objects.filter(pk=offer.visit.pk), timezone.now()).exists()
    if not is_free or is_promised_elsewhere(offer.slot):
        end(offer, State.GONE)
        return False
    end(offer, State.ACCEPTED, by)
    FreedSlot.objects.filter(pk=offer.slot_id).update(state=FreedSlot.State.TAKEN)
    call_off_open_offers(offer.slot)
    _leave_for_staff(offer, Kind.BOOK, via=via)
    announce_acceptance(offer, is_by_staff=bool(by))
    _log(offer, audit.Action.CHANGED, by.get_username() if by else actor(via))
    return True


@transaction.atomic
def decline(offer: Offer, *, via: str = "", by: AbstractBaseUser | None = None) -> None:
    """Takes back an acceptance too, until staff have entered it. They stay on the waitlist."""
    offer = _held(offer)
    if offer.state == State.OPEN:
        end(offer, State.DECLINED, by)
    elif offer.state == State.ACCEPTED and (by or not is_being_booked(offer)):
        release(offer, State.DECLINED, by)
    else:
        return
    _log(offer, audit.Action.CHANGED, by.get_username() if by else actor(via))
    chores.refilling.nudge()


def is_being_booked(offer: Offer) -> bool:
    return offer.follow_ups.filter(kind=Kind.BOOK, closed_as=Closure.DONE).exists()


def is_promised_elsewhere(slot: FreedSlot) -> bool:
    return not freed_and_unpromised(FreedSlot.objects.filter(pk=slot.pk)).exists()


def call_off_open_offers(slot: FreedSlot) -> None:
    for offer in slot.offers.filter(state=State.OPEN).with_details():
        end(offer, State.GONE)
        tell("offer_gone", offer, until=offer.expires_at, follows="offer")


def fall_through(offer: Offer) -> None:
    """The patient said yes and may be planning to come, so a person tells them."""
    release(offer, State.FELL_THROUGH)
    said = _("They accepted this time, but it was not booked. Tell them.")
    _leave_for_staff(offer, Kind.RING, details=said)


def release(offer: Offer, state: str, by: AbstractBaseUser | None = None) -> None:
    """Ends an acceptance, so that the slot can go to someone else."""
    end(offer, state, by)
    withdraw_answer(offer.visit, offer)
    FreedSlot.objects.filter(pk=offer.slot_id).update(state=FreedSlot.State.OPEN)


def end(offer: Offer, state: str, by: AbstractBaseUser | None = None) -> None:
    """Moves it on, and closes what staff had to do about it."""
    offer.state = state
    offer.save(update_fields=["state"])
    is_done = state in (State.ACCEPTED, State.BOOKED)
    offer.follow_ups.filter(closed_at=None).update(
        closed_as=Closure.DONE if is_done else Closure.DROPPED,
        closed_at=timezone.now(),
        closed_by=by,
    )


def _held(offer: Offer) -> Offer:
    lock_person(offer.entry.patient)
    lock_slot(offer.slot_id)
    return Offer.objects.with_details().get(pk=offer.pk)


def _deadline(slot: FreedSlot, start: datetime) -> datetime:
    return min(start + OPEN_FOR, slot.start - CLOSES_BEFORE)


def _leave_for_staff(offer: Offer, kind: str, **more: Any) -> None:
    entry = offer.entry
    offer.follow_ups.create(
        kind=kind, patient=entry.patient, clinic_id=entry.clinic_id, asked_at=timezone.now(), **more
    )


def _log(offer: Offer, action: str, by: str) -> None:
    what = f"Waitlist offer: {offer.state}"
    audit.record(action, what, by=by, patients=[offer.entry.patient_id], subject=offer)
