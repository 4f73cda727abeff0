"""Reads who at a clinic could be made an offer now."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from django.db.models import OuterRef, Q, QuerySet, Subquery

from interventions.eligibility import PERSON, contact_stops
from interventions.models import Offer, WaitlistEntry
from interventions.waitlist.matching import Candidate
from interventions.waitlist.other_bookings import booked_since
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, Patient
from scheduling.statuses import Status

# Nobody is pestered, however many slots come free.
MOST_OFFERS_A_DAY = 2


def candidates_at(clinic: Clinic, now: datetime) -> list[Candidate]:
    """In their turn."""
    waiting = WaitlistEntry.objects.waiting().filter(clinic=clinic)
    entries = list(
        with_booked_day(waiting.select_related("patient__source", "instead_of").in_turn())
    )
    meanwhile = {pk: visit.day for pk, visit in booked_since(clinic, entries).items()}
    people = {entry.patient.person_id for entry in entries} - _engaged(now)
    people -= contact_stops(people, now).keys()

    days, busy = defaultdict(set), defaultdict(list)
    visits = Appointment.objects.filter(
        patient__in=Patient.objects.of_people(people),
        status=Status.BOOKED,
        day__gte=local_date(now, clinic.timezone),
    )
    for person, at, day, start, minutes in visits.values_list(
        PERSON, "clinic", "day", "start", "duration_minutes"
    ):
        if at == clinic.pk:
            days[person].add(day)
        if start:
            busy[person].append((start, start + timedelta(minutes=minutes or 1)))
    return [
        Candidate(entry, meanwhile.get(entry.pk, entry.booked_day), days[person], busy[person])
        for entry in entries
        if (person := entry.patient.person_id) in people
    ]


def with_booked_day(entries: QuerySet[WaitlistEntry]) -> QuerySet:
    """Adds the `booked_day` of the visit to bring forward, wherever it has since been moved to."""
    id = OuterRef("instead_of__external_id")
    booked = Appointment.objects.filter(
        Q(external_id=id) | Q(rescheduled_from=id),
        patient=OuterRef("instead_of__patient"),
        source=OuterRef("instead_of__source"),
        status=Status.BOOKED,
    )
    return entries.annotate(booked_day=Subquery(booked.order_by("-pk").values("day")[:1]))


def _engaged(now: datetime) -> set[int]:
    """Those who are weighing an offer, awaiting a booking, or have had enough offers for now."""
    whose = "entry__patient__survivor", "entry__patient"
    live = Offer.objects.live().values_list(*whose)
    lately = Offer.objects.filter(made_at__gt=now - timedelta(days=1)).values_list(*whose)
    counts = Counter(survivor or patient for survivor, patient in lately)
    return {survivor or patient for survivor, patient in live} | {
        person for person, count in counts.items() if count >= MOST_OFFERS_A_DAY
    }
