"""What a caller does: claim a patient, and record how the call went."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from django.contrib.auth.models import AbstractBaseUser
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import Answer, Intervention, Run, WorkItem
from interventions.worklists import entries_of, entry_for
from scheduling.contact import opt_out
from scheduling.models import Appointment, EngagementEvent

CLAIM_LASTS = timedelta(minutes=15)
RETRY_AFTER = timedelta(hours=2)
State, Result = WorkItem.State, Intervention.Result


class CannotCall(Exception):
    """The message is for the caller."""


@dataclass(frozen=True)
class Call:
    # Which attempt the caller's page was about, so that a form sent twice counts once.
    attempt: int
    result: str
    answers: Mapping[Appointment, str] = field(default_factory=dict)
    note: str = ""
    do_not_call_again: bool = False


def claim(item: WorkItem, *, by: AbstractBaseUser) -> None:
    """Locks the patient for every team. A caller holds one patient at a time."""
    if item.state == State.REPLAY:
        raise CannotCall(_("This list is a replay, so nobody on it is called."))
    if why_not := entry_for(item).why_not_callable:
        raise CannotCall(why_not + ".")
    # Each statement stands alone, so that a claim can't deadlock with a list being published.
    claims, now = WorkItem.objects.filter(state=State.CLAIMED), timezone.now()
    on_patient = claims.filter(patient__in=item.patient.records())
    on_patient.filter(Q(claimed_until__lte=now) | Q(claimed_by=by.pk)).set_down(State.OPEN)
    taken = CannotCall(_("Someone else is calling this patient."))
    if on_patient.exists():
        raise taken
    waiting = WorkItem.objects.filter(pk=item.pk, state=State.OPEN, attempts=item.attempts)
    try:
        with transaction.atomic():
            if not waiting.update(
                state=State.CLAIMED, claimed_by=by, claimed_until=now + CLAIM_LASTS
            ):
                raise CannotCall(_("This patient is no longer waiting for a call."))
    except IntegrityError:
        raise taken from None
    claims.filter(claimed_by=by.pk).exclude(pk=item.pk).set_down(State.OPEN)


def claim_next(run: Run, queue: str, *, by: AbstractBaseUser) -> WorkItem | None:
    for entry in entries_of(run):
        if entry.queue == queue and entry.is_ready:
            try:
                claim(entry.item, by=by)
            except CannotCall:
                continue
            return entry.item
    return None


def release(item: WorkItem, *, by: AbstractBaseUser) -> None:
    WorkItem.objects.filter(pk=item.pk, claimed_by=by.pk).set_down(State.OPEN)


def record_call(item: WorkItem, call: Call, *, by: AbstractBaseUser) -> Intervention:
    """A call that outlasted its claim is still recorded, unless someone else has taken over.

    A wish not to be called again stands even then.
    """
    if call.do_not_call_again and item.state != State.REPLAY:
        opt_out(item.patient, by=by.get_username())
    return _record_attempt(item, call, by)


@transaction.atomic
def _record_attempt(item: WorkItem, call: Call, by: AbstractBaseUser) -> Intervention:
    item = WorkItem.objects.select_for_update(no_key=True).get(pk=item.pk)
    if item.state in (State.DONE, State.REPLAY) or call.attempt != item.attempts + 1:
        raise CannotCall(_("A result for this call has already been recorded."))
    if item.caller and item.caller != by:
        raise CannotCall(_("%s is calling this patient now.") % item.caller)

    now = timezone.now()
    intervention = item.interventions.create(
        attempt=call.attempt,
        result=call.result,
        phone=item.patient.phone,
        note=call.note,
        made_at=now,
        made_by_id=by.pk,
    )
    for appointment, kind in call.answers.items():
        intervention.answers.create(appointment=appointment, kind=kind)
        if kind == Answer.Kind.CONFIRMED:
            appointment.events.create(
                patient_id=appointment.patient_id,
                kind=EngagementEvent.Kind.CONFIRMED,
                occurred_at=now,
                known_from=now,
            )

    unanswered = call.result in (Result.NO_ANSWER, Result.VOICEMAIL)
    try_again = unanswered and call.attempt < item.team.most_attempts and not call.do_not_call_again
    this_item = WorkItem.objects.filter(pk=item.pk)
    this_item.update(attempts=call.attempt, retry_at=now + RETRY_AFTER if try_again else None)
    if not try_again:
        this_item.set_down(State.DONE)
    elif item.state != State.EXPIRED:
        this_item.set_down(State.OPEN)
    return intervention
