"""Stopping calls to a patient, and allowing them again."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from scheduling.ingest import Delivery, ingest
from scheduling.ingest.records import rows_from_records
from scheduling.kinds import APPOINTMENTS, PATIENTS
from scheduling.models import Batch, OptOut, Patient


def opt_out(patient: Patient, *, by: str, at: datetime | None = None) -> None:
    # On every record, so that it outlasts a merge being undone.
    OptOut.objects.bulk_create(
        OptOut(patient=record, known_from=at or timezone.now(), taken_by=by)
        for record in patient.records()
    )


@transaction.atomic
def allow_calls(patient: Patient, *, by: str) -> None:
    standing = OptOut.objects.filter(patient__in=patient.records(), known_until=None)
    standing.update(known_until=timezone.now(), lifted_by=by)
    lift(patient, "do_not_contact", by=by)


@transaction.atomic
def lift(patient: Patient, stop: str, *, by: str) -> None:
    """Overrules a source's `deceased` or `do_not_contact`, until it next says so."""
    for record in patient.records().filter(**{stop: True}).order_by("source"):
        # A record with no id of its own goes by that of its one visit.
        id_name, kind = (
            ("patient_id", PATIENTS) if record.has_own_id else ("appointment_id", APPOINTMENTS)
        )
        rows = rows_from_records([{id_name: record.external_id, stop: False}], kind.names)
        ingest(Delivery(rows, record.source.name, Batch.Channel.ADMIN, by, kind=kind))
