"""Finds a patient's rows in every table, those that no link leads to as well."""

import json
import re
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet

from interventions.models import Reply, WebhookDelivery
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
        deliveries_naming(person),
    )


def scores_made_for(revisions: QuerySet[AppointmentRevision]) -> QuerySet[Score]:
    """If a booking is given to another patient, its earlier scores still describe the first."""
    in_force = revisions.filter(
        appointment=OuterRef("appointment"),
        known_from__lte=OuterRef("scored_at"),
        known_until__gt=OuterRef("scored_at"),
    )
    return Score.objects.filter(Exists(in_force), appointment__in=revisions.values("appointment"))


def deliveries_naming(person: Person) -> QuerySet[WebhookDelivery]:
    """Some hang on another patient's visit: a time that they accepted, or one that was theirs."""
    naming = (
        Q(endpoint__source=source, body__regex=f'"patient_id": {re.escape(json.dumps(id))}')
        for source, id in person.ids
    )
    return WebhookDelivery.objects.filter(reduce(or_, naming, Q(pk__in=[])))
