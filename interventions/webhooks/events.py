"""What each event says, and to whom. Only the source's own ids: never a name or a number."""

import json
from datetime import timedelta
from typing import Any

from django.db.models import Model, Q

from interventions.models import Answer, FollowUp, Run, WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import Event
from interventions.webhooks.outbox import enqueue
from scheduling.audit import key_of
from scheduling.models import Appointment, ClinicCode
from scheduling.statuses import Status

# A source may act on a request at once, so a caller gets this long to undo a slip.
TIME_TO_UNDO = timedelta(minutes=2)
ANSWERS: dict[str, tuple[Event, timedelta]] = {
    Answer.Kind.CONFIRMED: (Event.CONFIRMED, timedelta(0)),
    Answer.Kind.CANCEL: (Event.CANCEL, TIME_TO_UNDO),
    Answer.Kind.MOVE: (Event.MOVE, TIME_TO_UNDO),
}


def announce_list(run: Run, event: Event, changed: list[int] | None = None) -> None:
    """Gives counts alone, because who may be called can change before the message arrives.

    With `changed`, only those who may hear of one of those appointments are told.
    """
    if run.is_replay or run.team.is_shadow:
        return
    for endpoint in _listening(event):
        codes = ClinicCode.objects.filter(source=endpoint.source_id, clinic__rules__team=run.team)
        if clinics := list(endpoint.clinics.all()):
            codes = codes.filter(clinic__in=clinics)
        theirs = run.decisions.filter(
            appointment__source=endpoint.source_id, appointment__clinic__in=codes.values("clinic")
        )
        if (codes if changed is None else theirs.filter(appointment__in=changed)).exists():
            data = {
                "team_id": run.team_id,
                "date": str(run.date),
                "list_day": str(run.list_day),
                "clinics": sorted(codes.values_list("code", flat=True)),
                **theirs.totals(),
            }
            enqueue(endpoint, event, data)


def announce_answer(
    visit: Appointment, kind: str, given_in: Model, request: FollowUp | None = None
) -> None:
    """`kind` is an `Answer.Kind`. Call it in the transaction that records the answer."""
    if visit.status != Status.BOOKED:
        return
    event, wait = ANSWERS[kind]
    announce(event, visit, _about(visit) | _new_slot(visit, request), given_in, wait)


def announce(
    event: Event, visit: Appointment, data: dict[str, Any], given_in: Model, wait: timedelta
) -> None:
    """Tells the visit's own source, in a way that `withdraw_answer` can take back."""
    covers_it = Q(source=visit.source_id) & (Q(clinics=None) | Q(clinics=visit.clinic_id))
    for endpoint in _listening(event, covers_it):
        enqueue(endpoint, event, data, wait, appointment=visit, given_in=key_of(given_in))


def withdraw_answer(visit: Appointment, given_in: Model) -> None:
    """Stops what has not gone yet, and tells whoever may have heard."""
    said = WebhookDelivery.objects.filter(
        appointment=visit, given_in=key_of(given_in), is_withdrawn=False
    )
    for message in said.select_for_update(no_key=True):
        if message.tries:
            data = json.loads(message.body)["data"]
            data |= {"withdrawn_id": message.message_id, "withdrawn_type": message.event}
            enqueue(message.endpoint, Event.WITHDRAWN, data, appointment=visit)
    said.waiting().end_as(WebhookDelivery.State.DROPPED)
    said.update(is_withdrawn=True)


def restate_request(request: FollowUp, *, stands: bool) -> None:
    """For a follow-up that has just been dropped, or brought back."""
    if not (request.appointment and request.given_in):
        return
    if stands:
        announce_answer(request.appointment, request.kind, request.given_in, request)
    else:
        withdraw_answer(request.appointment, request.given_in)


def _listening(event: Event, *conditions: Q) -> list[WebhookEndpoint]:
    endpoints = WebhookEndpoint.objects.filter(*conditions, is_on=True)
    return [endpoint for endpoint in endpoints if event in endpoint.events]


def _about(visit: Appointment) -> dict[str, Any]:
    return {
        "appointment_id": visit.external_id,
        "patient_id": visit.patient.external_id if visit.patient.has_own_id else None,
        "start": (visit.local(visit.start) if visit.start else visit.day).isoformat(),
    }


def _new_slot(visit: Appointment, request: FollowUp | None) -> dict[str, Any]:
    if not (request and request.new_start):
        return {}
    slot = {"slot_id": request.new_slot_id, "start": visit.local(request.new_start).isoformat()}
    return {"new_slot": slot | {"provider": request.new_provider or None}}
