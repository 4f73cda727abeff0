"""Finds a patient's rows in every table, those that no link leads to as well."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, QuerySet

from interventions.models import Reply, WaitlistEntry, WebhookDelivery
from privacy.removal import Rows, with_dependants
from privacy.requests.person import Person
from risk.models import Score
from scheduling.bulk import Among
from scheduling.models import AppointmentRevision, Patient, Rejection


def rows_of(person: Person, rejections: list[int]) -> Rows:
    """All that would go with them. A few of these rows are also about another patient."""
    return with_dependants(
        Patient.objects.filter(pk__in=person.numbers),
        Rejection.objects.filter(Among("pk", rejections)),
        Reply.objects.filter(message=None, address__in=person.addresses),
        scores_made_for(AppointmentRevision.objects.filter(patient__in=person.numbers)),
        *acceptances_of(person),
    )


def scores_made_for(revisions: QuerySet[AppointmentRevision]) -> QuerySet[Score]:
    """If a booking is given to another patient, its earlier scores still describe the first."""
    in_force = revisions.filter(
        appointment=OuterRef("appointment"),
        known_from__lte=OuterRef("scored_at"),
        known_until__gt=OuterRef("scored_at"),
    )
    return Score.objects.filter(Exists(in_force), appointment__in=revisions.values("appointment"))


def acceptances_of(person: Person) -> Iterator[QuerySet[WebhookDelivery]]:
    """News that they accepted an offer is linked to the visit of whoever gave the time up."""
    entries = WaitlistEntry.objects.filter(patient__in=person.numbers)
    for entry in entries.values_list("pk", flat=True):
        yield WebhookDelivery.objects.filter(body__contains=f'"waitlist_id": {entry},')
