"""Bookings that waiting patients have been given in some other way than by an offer."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from django.db.models import Exists, OuterRef

from interventions.models import WaitlistEntry
from interventions.waitlist.slots import NOT_HELD
from scheduling.models import Appointment, Clinic, Outcome, Patient
from scheduling.statuses import ChangedBy

# Staff often book a distant visit and add the patient to the waitlist in one go.
ONE_GO = timedelta(hours=1)
FEED_LAG = timedelta(days=1)


def booked_since(clinic: Clinic, entries: Sequence[WaitlistEntry]) -> dict[int, Appointment]:
    """By entry, the soonest visit of the kind wanted that we have heard of since it was added."""
    if not entries:
        return {}
    since = min(entry.added_at for entry in entries)
    moved_by_clinic = Outcome.objects.filter(
        appointment=OuterRef("previous"), known_until=None, changed_by=ChangedBy.CLINIC
    )
    visits = Appointment.objects.exclude(status__in=NOT_HELD).filter(
        ~Exists(moved_by_clinic),
        patient__in=Patient.objects.of_people(entry.patient.person_id for entry in entries),
        clinic=clinic,
        day__gte=since.date() - FEED_LAG,
        known_from__gt=since,
    )
    by_person = defaultdict(list)
    for visit in visits.select_related("clinic", "patient").order_by("-day", "-pk"):
        by_person[visit.patient.person_id].append(visit)
    return {
        entry.pk: visit
        for entry in entries
        for visit in by_person[entry.patient.person_id]
        if _is_wanted(visit, entry)
    }


def ends_the_wait(visit: Appointment, entry: WaitlistEntry) -> bool:
    """In doubt they keep their place, for times earlier than that visit."""
    if entry.instead_of:
        return True
    if visit.booked_at:
        return visit.booked_at > entry.added_at + ONE_GO
    if visit.booked_on:
        return visit.booked_on > visit.local(entry.added_at).date()
    return visit.known_from > entry.added_at + FEED_LAG


def _is_wanted(visit: Appointment, entry: WaitlistEntry) -> bool:
    if visit.known_from <= entry.added_at or visit.day < visit.local(entry.added_at).date():
        return False
    if later := entry.instead_of:
        if visit.day >= later.day:
            return False
        if later.external_id in (visit.external_id, visit.rescheduled_from):
            return True
    return (
        not (visit.previous_id or visit.rescheduled_from)
        and entry.visit_type_id in (None, visit.visit_type_id)
        and entry.provider_id in (None, visit.provider_id)
        and visit.day <= (entry.last_day or date.max)
    )
