"""Joins two records of one person. Nothing is moved or lost, so a merge can be undone."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling.models import Patient, PatientMerge, Source


class CannotMerge(Exception):
    pass


@transaction.atomic
def merge_patients(duplicate: Patient, survivor: Patient, *, by: str) -> PatientMerge:
    _lock()
    duplicate, survivor = (_person(patient) for patient in (duplicate, survivor))
    if duplicate == survivor:
        raise CannotMerge(_("These are already one patient."))
    duplicate.records().update(survivor=survivor)
    return PatientMerge.objects.create(
        duplicate=duplicate, survivor=survivor, known_from=timezone.now(), merged_by=by
    )


@transaction.atomic
def undo_merge(merge: PatientMerge, *, by: str) -> None:
    _lock()
    standing = PatientMerge.objects.filter(known_until=None)
    if not standing.filter(pk=merge.pk).update(known_until=timezone.now(), undone_by=by):
        return
    Patient.objects.filter(pk=merge.duplicate_id).update(survivor=None)
    # Whatever was merged into the duplicate goes back with it.
    records = [merge.duplicate_id]
    while records := list(
        standing.filter(survivor__in=records).values_list("duplicate", flat=True)
    ):
        Patient.objects.filter(pk__in=records).update(survivor=merge.duplicate_id)


def _lock() -> None:
    # Merges are rare. Making them one at a time keeps two from forming a loop.
    Source.objects.select_for_update(no_key=True).order_by("pk").first()


def _person(patient: Patient) -> Patient:
    current = Patient.objects.get(pk=patient.pk)
    return current.survivor or current
