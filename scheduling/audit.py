"""Writes the audit log."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Max, Model, QuerySet

from scheduling import bulk
from scheduling.models import AuditEntry
from scheduling.models.audit import AuditedPatient

Action = AuditEntry.Action
Changes = Mapping[str, tuple[Any, Any]]


@transaction.atomic
def record(
    action: str,
    what: str,
    *,
    by: str,
    patients: Iterable[int] = (),
    subject: Model | None = None,
    changes: Changes | None = None,
) -> AuditEntry:
    """Entries can't be edited, so `what` and `changes` must not say who a patient is."""
    linked = sorted(set(patients))
    entry = AuditEntry.objects.create(
        actor=by[:200],
        action=action,
        what=what[:300],
        subject=key_of(subject) if subject else "",
        changes={name: [str(value) for value in pair] for name, pair in (changes or {}).items()},
        patient_count=len(linked),
    )
    if linked:
        bulk.insert(AuditedPatient, pl.DataFrame({"entry_id": entry.pk, "patient_id": linked}))
    return entry


def key_of(subject: Model) -> str:
    table = subject._meta.concrete_model or subject
    return f"{table._meta.label_lower}:{subject.pk}"


def history_of(subject: Model) -> QuerySet[AuditEntry]:
    """What was done to it, newest first."""
    writes = [Action.ADDED, Action.CHANGED, Action.DELETED]
    return AuditEntry.objects.filter(subject=key_of(subject), action__in=writes).order_by("-pk")


@transaction.atomic
def purge(before: datetime, *, by: str) -> int:
    """Deletes old entries in the one way that the database allows: by first logging that it did."""
    old = AuditEntry.objects.filter(at__lt=before)
    if not (last := old.aggregate(last=Max("pk"))["last"]):
        return 0
    what = f"Audit entries from before {before:%Y-%m-%d %H:%M %Z}"
    AuditEntry.objects.create(actor=by, action=Action.DELETED, what=what, purged_up_to=last)
    old = old.filter(pk__lte=last)
    AuditedPatient.objects.filter(entry__in=old).delete()
    return old.delete()[0]
