"""What a provider can say about a message, and how that is recorded."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from interventions.messages.silences import silence
from interventions.models import Message, Silence
from scheduling.models import EngagementEvent

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

State = Message.State
Event = EngagementEvent.Kind
# News arrives in any order, so a message only ever moves up.
RANK = {State.SENDING: 0, State.UNKNOWN: 1, State.SENT: 2, State.FAILED: 3, State.DELIVERED: 3}


@dataclass(frozen=True)
class Result:
    """`WAITING` says that the provider certainly did not take it, so it can be tried again."""

    state: State
    # Never the provider's own text, which can quote the address.
    reason: "StrOrPromise" = ""
    provider_id: str = ""
    # The provider refused it at once, so nothing was sent.
    never_left: bool = False
    # The trouble was at the patient's end, and if the address is dead it will not pass.
    bounced: bool = False
    address_is_dead: bool = False
    has_said_stop: bool = False

    @property
    def is_setback(self) -> bool:
        """Whether it is the channel that is in trouble."""
        return self.state in (State.WAITING, State.UNKNOWN)


@transaction.atomic
def record(message_id: int, result: Result) -> None:
    """Hearing the same news twice changes nothing."""
    message = Message.objects.select_for_update(no_key=True).filter(pk=message_id).first()
    if (
        not message
        or (held := RANK.get(State(message.state))) is None
        or held >= RANK[result.state]
    ):
        return
    message.state, message.reason = result.state, str(result.reason)
    message.provider_id = result.provider_id or message.provider_id
    message.address_is_dead = result.address_is_dead
    message.save()
    if held < RANK[State.SENT] <= RANK[result.state] and not result.never_left:
        _note_reminder(message)
    if result.bounced:
        now = timezone.now()
        message.patient.events.create(kind=Event.BOUNCED, occurred_at=now, known_from=now)
    if result.has_said_stop:
        silence(message.address, Silence.Cause.STOP)


def _note_reminder(message: Message) -> None:
    reminded = message.mentions.exclude(once_as="")
    sent = {"occurred_at": message.sent_at, "known_from": timezone.now()}
    EngagementEvent.objects.bulk_create(
        EngagementEvent(kind=Event.REMINDER_SENT, patient_id=patient, appointment_id=visit, **sent)
        for visit, patient in reminded.values_list("appointment", "appointment__patient")
    )
