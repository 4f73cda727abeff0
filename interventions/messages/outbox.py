"""A message is written in the transaction of what it tells of, and sent after that commits."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from interventions import chores
from interventions.models import Channel, Message, MessageVisit, Reply, Silence
from scheduling.models import Appointment, Clinic, Patient

KEPT_FOR = timedelta(days=90)


@transaction.atomic
def queue_message(
    kind: str,
    patient: Patient,
    *,
    key: str,
    clinic: Clinic,
    expires_at: datetime,
    visits: Iterable[Appointment] = (),
) -> Message | None:
    """Once for each `key` of a kind, however often it is asked. None while every channel is off.

    The `clinic` decides the quiet hours and whether the wording is neutral. The words, the address
    and whether it is still due are all settled at the moment of sending.
    """
    if not Channel.objects.in_use().exists():
        return None
    details = {"patient": patient, "clinic": clinic, "expires_at": expires_at}
    message, is_new = Message.objects.get_or_create(
        kind=kind, key=key, defaults=details | {"due_at": timezone.now()}
    )
    if is_new:
        MessageVisit.objects.bulk_create(
            MessageVisit(message=message, appointment=visit) for visit in visits
        )
        chores.messages.nudge()
    return message


def forget_old() -> None:
    before = timezone.now() - KEPT_FOR
    replies = Reply.objects.filter(message=None, received_at__lt=before)
    lifted = Silence.objects.filter(lifted_at__lt=before)
    for old in Message.objects.filter(created_at__lt=before), replies, lifted:
        # Looking first spares every tick SQLite's write lock.
        if old.exists():
            old.delete()
