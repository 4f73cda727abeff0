"""Where one patient's rows touch another's, and what an export must therefore leave out."""

import json
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from interventions.models import (
    Decision,
    Enrolment,
    FollowUp,
    Offer,
    Reply,
    WebhookAttempt,
    WebhookDelivery,
)
from privacy.requests.finding import deliveries_naming, scores_made_for
from privacy.requests.person import Person
from risk.features import household
from risk.models import Score
from scheduling.models import AppointmentRevision, AuditEntry, Patient, Rejection


def is_about_another(model: type[Model], person: Person) -> Q:
    """Of rows that hang on this patient's, such as an offer of a time that they gave up."""
    if model in (Score, Decision):
        former = AppointmentRevision.objects.filter(appointment__patient__in=person.numbers)
        scores = scores_made_for(former.exclude(patient__in=person.numbers))
        return Q(pk__in=scores) if model is Score else Q(score__in=scores)
    if model is WebhookDelivery:
        return _names_another(person)
    if model is WebhookAttempt:
        return Q(delivery__in=WebhookDelivery.objects.filter(_names_another(person)))
    if path := _path_to_patient(model):
        return ~Q(**{f"{path}__in": person.numbers}) & Q(**{f"{path}__isnull": False})
    return Q(pk__in=[])


def without_others(row: Model, values: dict[str, Any]) -> dict[str, Any]:
    withheld = _("(withheld: it may be about another patient)")
    match row:
        case Score():
            own = {n: v for n, v in row.features.items() if n not in household.FAMILY.features}
            return values | {"features": own}
        case Offer():
            return values | {"slot": f"{row.visit.when}, {row.visit.clinic}"}
        case WebhookDelivery():
            body = json.loads(row.body)
            if body["data"].pop("freed_appointment_id", None):
                values["appointment"] = None
            return values | {"body": body}
        case Reply(message=message) if message and _is_shared(_copies(row), message.patient):
            return values | {"text": withheld}
        case FollowUp(kind=FollowUp.Kind.REPLY):
            replies = Reply.objects.filter(received_at=row.asked_at)
            return values | ({"details": withheld} if _is_shared(replies, row.patient) else {})
        case Rejection():
            return values | {"row": {name: cell for name, cell in row.row.items() if cell}}
        case AuditEntry():
            return {name: values[name] for name in ("id", "at", "actor", "action", "what")}
    return values


def _path_to_patient(model: type[Model]) -> str | None:
    if model is Offer:
        return "entry__patient"
    if model is Enrolment:
        return "participant__patient"
    links = {field.name: field.related_model for field in model._meta.fields}
    if links.get("patient") is Patient:
        return "patient"
    # A call, message or link can mention a booking that has since been given to someone else.
    carriers = (
        name for name in ("intervention", "message", "patientlink", "item") if name in links
    )
    return next((f"{name}__patient" for name in carriers), None)


def _names_another(person: Person) -> Q:
    theirs = list(deliveries_naming(person).values_list("pk", flat=True))
    return Q(body__contains='"patient_id": "') & ~Q(pk__in=theirs)


def _copies(reply: Reply) -> QuerySet[Reply]:
    return Reply.objects.filter(provider_id=reply.provider_id)


def _is_shared(replies: QuerySet[Reply], patient: Patient) -> bool:
    """A text from a shared number is copied to each patient who could have sent it."""
    return replies.exclude(message=None).exclude(message__patient__in=patient.records()).exists()
