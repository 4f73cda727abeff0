"""Writes the audit log."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Model

from scheduling.models import AuditEntry

Action = AuditEntry.Action


@transaction.atomic
def record(
    action: str,
    what: str,
    *,
    by: str,
    patients: Iterable[int] = (),
    subject: Model | None = None,
    changes: Mapping[str, tuple[Any, Any]] | None = None,
) -> AuditEntry:
    entry = AuditEntry.objects.create(
        actor=by,
        action=action,
        what=what[:300],
        subject=f"{subject._meta.label_lower}:{subject.pk}" if subject else "",
        changes={name: [str(value) for value in pair] for name, pair in (changes or {}).items()},
    )
    entry.patients.add(*set(patients))
    return entry
