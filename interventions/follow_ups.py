"""Closing what a call left to do."""

from django.contrib.auth.models import AbstractBaseUser
from django.db import transaction
from django.utils import timezone

from interventions.models import FollowUp
from scheduling import audit


def close(follow_up: FollowUp, closed_as: str, *, by: AbstractBaseUser) -> None:
    _set(follow_up, by, closed_as=closed_as, closed_at=timezone.now(), closed_by=by)


def reopen(follow_up: FollowUp, *, by: AbstractBaseUser) -> None:
    _set(follow_up, by, closed_as="", closed_at=None, closed_by=None)


@transaction.atomic
def _set(follow_up: FollowUp, by: AbstractBaseUser, **values: object) -> None:
    FollowUp.objects.filter(pk=follow_up.pk).update(**values)
    audit.record(
        audit.Action.CHANGED,
        "Follow-up",
        by=by.get_username(),
        patients=[follow_up.intervention.patient_id],
        subject=follow_up,
        changes={"closed as": (follow_up.closed_as, values["closed_as"])},
    )
