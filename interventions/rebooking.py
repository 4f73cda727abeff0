"""Recent misses that nobody has put right yet."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from interventions.eligibility import PERSON, contactable
from interventions.models import Intervention, ListChange
from scheduling.bulk import Among
from scheduling.models import Appointment, Clinic, Patient
from scheduling.statuses import ABSENT, BOOKED, CAME

RECENT = timedelta(days=14)
# A visit that was in the diary before the miss makes up for it only if it is this soon after.
SOON = timedelta(days=28)


@dataclass(frozen=True)
class Visit:
    clinic: int
    specialty: int | None
    day: date
    booked_on: date | None

    def makes_up_for(self, miss: Appointment) -> bool:
        same_service = self.clinic == miss.clinic_id or (
            self.specialty is not None and self.specialty == miss.clinic.specialty_id
        )
        booked_since = self.booked_on is None or self.booked_on >= miss.day
        is_soon = self.day <= miss.day + SOON
        return same_service and self.day >= miss.day and (booked_since or is_soon)


def misses_to_rebook(clinics: QuerySet[Clinic]) -> list[Appointment]:
    """Each patient's latest miss at a clinic, the newest first."""
    now = timezone.now()
    since = timezone.localdate(now) - RECENT
    missed = Appointment.objects.filter(
        clinic__in=clinics, day__gte=since, status__in=ABSENT, is_current=True
    )
    # Thousands of misses share a few of each, which are then built once.
    shared = missed.prefetch_related("clinic", "provider", "visit_type")
    reachable = contactable(shared, now).select_related("patient")
    latest = {
        (miss.patient.person_id, miss.clinic_id): miss
        for miss in sorted(reachable, key=lambda miss: miss.order)
    }
    others = _visits_since(since, {person for person, _ in latest})
    settled = ListChange.objects.filter(
        Among("appointment", [miss.pk for miss in latest.values()]),
        kind=ListChange.Kind.SETTLED,
        replaced_at=None,
    )
    settled_ids = set(settled.values_list("appointment", flat=True))
    waiting = [
        miss
        for (person, _), miss in latest.items()
        if miss.pk not in settled_ids and not any(v.makes_up_for(miss) for v in others[person])
    ]
    return sorted(waiting, key=lambda miss: miss.order, reverse=True)


def calls_since(
    misses: Iterable[Appointment], among: QuerySet[Intervention]
) -> dict[int, Intervention]:
    """The latest call to each patient after their miss, by the miss's id."""
    misses = list(misses)
    calls = among.filter(patient__in=Patient.objects.of_people(m.patient.person_id for m in misses))
    latest = {call.patient.person_id: call for call in calls.select_related("patient", "made_by")}
    return {
        miss.pk: call
        for miss in misses
        if (call := latest.get(miss.patient.person_id))
        and (
            call.made_at > miss.start if miss.start else miss.local(call.made_at).date() > miss.day
        )
    }


def _visits_since(since: date, people: set[int]) -> dict[int, list[Visit]]:
    # A past visit with no outcome may have been missed too, so it makes up for nothing.
    kept_or_due = Q(status__in=CAME) | Q(status=BOOKED, day__gte=timezone.localdate())
    visits = Appointment.objects.filter(
        kept_or_due, patient__in=Patient.objects.of_people(people), day__gte=since
    )
    by_person: dict[int, list[Visit]] = defaultdict(list)
    for person, clinic, specialty, day, booked_on in visits.values_list(
        PERSON, "clinic", "clinic__specialty", "day", "booked_on"
    ):
        by_person[person].append(Visit(clinic, specialty, day, booked_on))
    return by_person
