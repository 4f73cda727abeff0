"""Closing what was left for staff to do."""

from django.contrib.auth.models import AbstractBaseUser
from django.db import transaction
from django.utils import timezone

from interventions import chores
from interventions.models import FollowUp
from interventions.webhooks.events import restate_request
from scheduling import audit

DROPPED = FollowUp.Closure.DROPPED


@transaction.atomic
def close(follow_up: FollowUp, closed_as: str, *, by: AbstractBaseUser) -> bool:
    """False if it was closed meanwhile, as a later call with the patient can do."""
    held = FollowUp.objects.select_for_update(no_key=True).get(pk=follow_up.pk)
    if held.closed_at and not FollowUp.objects.filter(pk=held.pk).open().exists():
        # A double click has got what it asked for.
        return (held.closed_as, held.closed_by_id) == (closed_as, by.pk)
    _set(held, by, closed_as=closed_as, closed_at=timezone.now(), closed_by=by)
    return True


def reopen(follow_up: FollowUp, *, by: AbstractBaseUser) -> None:
    _set(follow_up, by, closed_as="", closed_at=None, closed_by=None)


@transaction.atomic
def _set(follow_up: FollowUp, by: AbstractBaseUser, **values: object) -> None:
    follow_up = FollowUp.objects.select_for_update(no_key=True).get(pk=follow_up.pk)
    FollowUp.objects.filter(pk=follow_up.pk).update(**values)
    if (follow_up.closed_as == DROPPED) != (values["closed_as"] == DROPPED):
        restate_request(follow_up, stands=values["closed_as"] != DROPPED)
    if follow_up.offer_id:
        chores.refilling.nudge()
    audit.record(
        audit.Action.CHANGED,
        "Follow-up",
        by=by.get_username(),
        patients=[follow_up.patient_id],
        subject=follow_up,
        changes={"closed as": (follow_up.closed_as, values["closed_as"])},
    )
