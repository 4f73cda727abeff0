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
from interventions.waitlist import offers
from interventions.waitlist.candidates import with_booked_day
from scheduling import audit
from scheduling.clock import local_date
from scheduling.models import Clinic, Patient
from scheduling.statuses import Status

State = WaitlistEntry.State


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
    same = waiting.filter(clinic=entry.clinic, visit_type=entry.visit_type)
    if same.exclude(pk=entry.pk).exists():
        raise AlreadyWaiting(_("They are already waiting for this kind of visit at this clinic."))
    entry.save()
    _log(entry, audit.Action.ADDED if is_new else audit.Action.CHANGED, by)
    chores.refilling.nudge()


@transaction.atomic
def remove_entry(entry: WaitlistEntry, *, by: str, state: str = State.REMOVED) -> bool:
    """False if it was off already. A time that they accepted is given up too."""
    lock_person(entry.patient)
    for slot in entry.offers.live().values_list("slot", flat=True):
        offers.lock_slot(slot)
    if not WaitlistEntry.objects.waiting().filter(pk=entry.pk).update(state=state):
        return False
    for offer in entry.offers.live().with_details():
        if offer.state == Offer.State.ACCEPTED:
            offers.release(offer, Offer.State.DECLINED)
        else:
            offers.end(offer, Offer.State.DECLINED)
    _log(entry, audit.Action.DELETED, by)
    chores.refilling.nudge()
    return True


def end_outdated(clinic: Clinic, now: datetime) -> None:
    """Those who have died, whose last day is past, or who have no visit left to bring forward."""
    today = local_date(now, clinic.timezone)
    entries = with_booked_day(WaitlistEntry.objects.waiting().filter(clinic=clinic))
    person = OuterRef("person")
    died = Patient.objects.filter(Q(pk=person) | Q(survivor=person), deceased=True)
    has_no_visit = Q(instead_of__isnull=False) & (Q(booked_day=None) | Q(booked_day__lte=today))
    # A source may cancel the later visit before it sends the earlier one.
    accepted = Offer.objects.filter(entry=OuterRef("pk"), state=Offer.State.ACCEPTED)
    is_over = (Q(last_day__lt=today) | has_no_visit) & ~Exists(accepted)
    for entry in entries.annotate(person=PERSON).filter(is_over | Exists(died)):
        remove_entry(entry, by="waitlist", state=State.ENDED)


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
