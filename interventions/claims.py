"""Gives each patient to one caller at a time."""

from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import AbstractBaseUser
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import Run, WorkItem
from interventions.worklists import entries_of, entry_for

CLAIM_LASTS = timedelta(minutes=15)
State = WorkItem.State


class CannotCall(Exception):
    """The message is for the caller."""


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


def claim_next(
    run: Run, queue: str, among: QuerySet[WorkItem] | None = None, *, by: AbstractBaseUser
) -> WorkItem | None:
    """Whoever they hold already, then a call back that is due, this queue, and the other one."""
    waiting = [e for e in entries_of(run, among) if e.is_ready or e.item.caller == by]
    waiting.sort(key=lambda e: (e.item.caller != by, not e.is_owed_a_call, e.queue != queue))
    taken = WorkItem.objects.being_called().exclude(claimed_by=by.pk)
    for entry in waiting:
        # Callers who start together want the same patients, and this is far quicker than a claim.
        if taken.filter(pk=entry.item.pk).exists():
            continue
        with suppress(CannotCall):
            claim(entry.item, by=by)
            return entry.item
    return None


def release(item: WorkItem, *, by: AbstractBaseUser) -> None:
    WorkItem.objects.filter(pk=item.pk, claimed_by=by.pk).set_down(State.OPEN)
