"""Search results, with what tells one patient from another when they ring."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone

from interventions.models import Intervention
from interventions.phones import Number, numbers_by_person
from scheduling.models import Appointment, Patient
from scheduling.search import find_patients
from scheduling.statuses import BOOKED

MOST_FOUND = 25
RECENTLY = timedelta(days=7)


@dataclass(frozen=True)
class Found:
    patient: Patient
    numbers: list[Number]
    next_visit: Appointment | None
    last_call: Intervention | None


def look_up(query: str, user: Any) -> list[Found]:
    """One result a person, with one more than `MOST_FOUND` if there are too many.

    Those called recently come first, since they are the ones who ring back.
    """
    matches = find_patients(query, Patient.objects.visible_to(user)).select_related("survivor")
    calls = Intervention.objects.standing().visible_to(user)
    called = calls.filter(made_at__gt=timezone.now() - RECENTLY).values("patient")
    by_name = matches.order_by("family_name", "given_name", "pk")
    records = [*by_name.filter(pk__in=called)[: MOST_FOUND + 1], *by_name[: MOST_FOUND + 1]]
    people = {record.person_id: record.survivor or record for record in records}

    theirs = Patient.objects.of_people(people)
    booked = Appointment.objects.visible_to(user).filter(
        patient__in=theirs, status=BOOKED, day__gte=timezone.localdate()
    )
    visits = booked.select_related("patient", "clinic").order_by("-day", "-start")
    next_visit = {visit.patient.person_id: visit for visit in visits}
    their_calls = calls.filter(patient__in=theirs).select_related("patient", "made_by")
    last_call = {call.patient.person_id: call for call in their_calls}
    numbers = numbers_by_person(people.values())
    return [
        Found(patient, numbers[person], next_visit.get(person), last_call.get(person))
        for person, patient in people.items()
    ]
