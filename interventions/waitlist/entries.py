"""Puts patients on the waitlist, and takes them off."""

from datetime import date, datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.answers import lock_person
from interventions.eligibility import PERSON, contact_stop
from interventions.models import Offer, WaitlistEntry
from interventions.self_service.answers import has_begun
from interventions.undone import lost_bookings
from interventions.waitlist import offers
from interventions.waitlist.candidates import with_booked_day
from interventions.waitlist.other_bookings import booked_since, ends_the_wait
from scheduling import audit
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, Patient
from scheduling.statuses import Status

State = WaitlistEntry.State
HAS_ACCEPTED = Exists(Offer.objects.filter(entry=OuterRef("pk"), state=Offer.State.ACCEPTED))


class AlreadyWaiting(ValidationError):
    pass


@transaction.atomic
def save_entry(entry: WaitlistEntry, *, by: str) -> None:
    """Adds or changes it, or raises `ValidationError`. An offer that is out stands."""
    person, is_new = lock_person(entry.patient), entry.pk is None
    waiting = WaitlistEntry.objects.waiting().filter(patient__in=person.records())
    if not is_new and not waiting.select_for_update(no_key=True).filter(pk=entry.pk):
        raise ValidationError(_("They are no longer on the waitlist."))
    if is_new:
        _fill_in(entry)
    _check(entry)
    alike = WaitlistEntry.objects.waiting().alike(entry)
    if alike.exists() and not alike.filter(pk=entry.pk).exists():
        raise AlreadyWaiting(_("They are already waiting for this kind of visit at this clinic."))
    entry.save()
    _log(entry, audit.Action.ADDED if is_new else audit.Action.CHANGED, by)
    chores.refilling.nudge()


@transaction.atomic
def remove_entry(
    entry: WaitlistEntry,
    *,
    by: str,
    state: str = State.REMOVED,
    booked_as: Appointment | None = None,
) -> bool:
    """False if it was off already. A time that they accepted is given up, unless it is booked."""
    lock_person(entry.patient)
    for slot in entry.offers.live().values_list("slot", flat=True):
        offers.lock_slot(slot)
    if (
        not WaitlistEntry.objects.waiting()
        .filter(pk=entry.pk)
        .update(state=state, booked_as=booked_as)
    ):
        return False
    for offer in entry.offers.live().with_details():
        if offer.state == Offer.State.OPEN:
            offers.end(offer, Offer.State.DECLINED)
        elif state == State.ENDED or not offers.is_being_booked(offer):
            offers.release(offer, Offer.State.DECLINED)
    _log(entry, audit.Action.DELETED, by)
    chores.refilling.nudge()
    return True


@transaction.atomic
def leave(entry: WaitlistEntry, *, by: str) -> None:
    """For a patient. One who has accepted a time must give that back first."""
    lock_person(entry.patient)
    for each in WaitlistEntry.objects.waiting().alike(entry).filter(~HAS_ACCEPTED):
        remove_entry(each, by=by)


def end_booked(clinic: Clinic) -> None:
    """Those who have been given what they were waiting for in some other way."""
    waiting = WaitlistEntry.objects.waiting().filter(~HAS_ACCEPTED, clinic=clinic)
    entries = list(waiting.select_related("patient", "instead_of"))
    bookings = booked_since(clinic, entries)
    for entry in entries:
        if (visit := bookings.get(entry.pk)) and ends_the_wait(visit, entry):
            remove_entry(entry, by="waitlist", state=State.BOOKED, booked_as=visit)


def restore_places(clinic: Clinic, now: datetime) -> None:
    """For those whose booking came from an import that has been undone."""
    lost = lost_bookings(now).filter(clinic=clinic)
    for entry in WaitlistEntry.objects.filter(state=State.BOOKED, booked_as__in=lost):
        _restore(entry)


def end_outdated(clinic: Clinic, now: datetime) -> None:
    """Those who have died, whose last day is past, or who have no visit left to bring forward."""
    today = local_date(now, clinic.timezone)
    entries = with_booked_day(WaitlistEntry.objects.waiting().filter(clinic=clinic))
    person = OuterRef("person")
    died = Patient.objects.filter(Q(pk=person) | Q(survivor=person), deceased=True)
    has_no_visit = Q(instead_of__isnull=False) & (Q(booked_day=None) | Q(booked_day__lte=today))
    # A source may cancel the later visit before it sends the earlier one.
    is_over = (Q(last_day__lt=today) | has_no_visit) & ~HAS_ACCEPTED
    for entry in entries.annotate(person=PERSON).filter(is_over | Exists(died)):
        remove_entry(entry, by="waitlist", state=State.ENDED)


@transaction.atomic
def _restore(entry: WaitlistEntry) -> None:
    lock_person(entry.patient)
    booked = WaitlistEntry.objects.filter(pk=entry.pk, state=State.BOOKED)
    if booked.update(state=State.WAITING, booked_as=None):
        for offer in entry.offers.filter(state=Offer.State.BOOKED).with_details():
            offers.lock_slot(offer.slot_id)
            offers.fall_through(offer)
        _log(entry, audit.Action.CHANGED, "waitlist")


def _fill_in(entry: WaitlistEntry) -> None:
    if stop := contact_stop(entry.patient, timezone.now()):
        raise ValidationError(_("No offer could be made: %s.") % stop.label.lower())
    entry.waiting_since = entry.waiting_since or _today(entry)
    if visit := entry.instead_of:
        is_theirs = visit.patient.person_id == entry.patient.person_id
        if not is_theirs or visit.clinic_id != entry.clinic_id:
            raise ValidationError({"instead_of": _("That is not their visit at this clinic.")})
        if visit.status != Status.BOOKED or has_begun(visit):
            raise ValidationError({"instead_of": _("That visit is no longer booked.")})
        entry.visit_type = entry.visit_type or visit.visit_type
        entry.duration_minutes = entry.duration_minutes or visit.duration_minutes or None


def _check(entry: WaitlistEntry) -> None:
    entry.full_clean()
    if entry.waiting_since > _today(entry):
        raise ValidationError({"waiting_since": _("This is in the future.")})
    if entry.last_day and entry.last_day < _today(entry):
        raise ValidationError({"last_day": _("This has passed.")})


def _today(entry: WaitlistEntry) -> date:
    return local_date(timezone.now(), entry.clinic.timezone)


def _log(entry: WaitlistEntry, action: str, by: str) -> None:
    what = f"Waitlist entry ({WaitlistEntry.Priority(entry.priority).name.lower()})"
    audit.record(action, what, by=by, patients=[entry.patient_id], subject=entry)
