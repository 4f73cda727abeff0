"""Finds all that hangs on some rows, in any app, and deletes it by id without loading it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import polars as pl
from django.db.models import CASCADE, DO_NOTHING, ForeignKey, Model, QuerySet

from scheduling import bulk
from scheduling.bulk import Among
from scheduling.links import keys_to
from scheduling.models import Appointment, AppointmentRevision, Patient, PatientMerge

Rows = Mapping[type[Model], set[int]]
# Protected from any other deletion, but they go with their patient here.
PART_OF_A_PATIENT = (Appointment, AppointmentRevision, Patient, PatientMerge)


def with_dependants(*querysets: QuerySet) -> Rows:
    found: dict[type[Model], set[int]] = defaultdict(set)
    waiting = list(querysets)
    while waiting:
        rows = waiting.pop()
        if new := set(rows.order_by().values_list("pk", flat=True)) - found[rows.model]:
            found[rows.model] |= new
            waiting += (_pointing(key, new) for key in keys_to(rows.model) if _goes_too(key))
    return {model: ids for model, ids in found.items() if ids}


def remove(rows: Rows) -> None:
    """Call it atomically. If a table that we don't know protects a row, the database refuses."""
    for model, ids in rows.items():
        for key in keys_to(model):
            if key.null and not _goes_too(key) and key.remote_field.on_delete is not DO_NOTHING:
                staying = _pointing(key, ids).exclude(Among("pk", rows.get(key.model, ())))
                staying.update(**{key.name: None})
    for model, ids in rows.items():
        bulk.delete(model, pl.Series(sorted(ids)))


def among(model: type[Model], rows: Rows) -> QuerySet:
    return model._base_manager.filter(Among("pk", rows.get(model, ())))


def _goes_too(key: ForeignKey) -> bool:
    is_part = key.related_model is Patient and key.model in PART_OF_A_PATIENT
    return is_part or key.remote_field.on_delete is CASCADE


def _pointing(key: ForeignKey, ids: Iterable[int]) -> QuerySet:
    return key.model._base_manager.filter(Among(key.name, ids))
