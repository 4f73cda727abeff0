"""Tells patients and the scheduling system about offers."""

from datetime import datetime, timedelta

from django.db.models import F

from interventions.messages.outbox import queue_message
from interventions.models import Message, Offer
from interventions.models.webhooks import Event
from interventions.self_service.answers import latest_slot
from interventions.webhooks.events import TIME_TO_UNDO, announce
from scheduling.statuses import Status


def tell(kind: str, offer: Offer, *, until: datetime, follows: str = "") -> bool:
    """False if no message was queued. With `follows`, only if one of that kind has gone."""
    key, entry = str(offer.pk), offer.entry
    if follows and not Message.objects.gone().filter(kind=follows, key=key).exists():
        return False
    return bool(queue_message(kind, entry.patient, key=key, clinic=entry.clinic, expires_at=until))


def announce_acceptance(offer: Offer, *, is_by_staff: bool) -> None:
    visit, entry = offer.visit, offer.entry
    known_as = entry.patient.records().filter(source=visit.source_id, has_own_id=True)
    if not (patient := known_as.order_by(F("survivor").asc(nulls_first=True)).first()):
        return  # The source could not tell who it is, so it is left to staff.
    former = latest_slot(entry.instead_of) if entry.instead_of else None
    is_theirs = former and former.source_id == visit.source_id and former.status == Status.BOOKED
    code = visit.clinic.codes.filter(source=visit.source_id).first()
    data = {
        "waitlist_id": entry.pk,
        "patient_id": patient.external_id,
        "clinic": code and code.code,
        "provider": visit.provider and visit.provider.code,
        "visit_type": visit.visit_type and visit.visit_type.code,
        "start": visit.local(offer.slot.start).isoformat(),
        "duration_minutes": visit.duration_minutes,
        "freed_appointment_id": visit.external_id,
        "instead_of_appointment_id": former.external_id if former and is_theirs else None,
    }
    announce(
        Event.OFFER_ACCEPTED, visit, data, offer, TIME_TO_UNDO if is_by_staff else timedelta(0)
    )
