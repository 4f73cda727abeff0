"""Carries out a plan, all or nothing."""

from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Min, Model
from django.utils import timezone

from scheduling import audit, bulk
from scheduling.bulk import Among
from scheduling.ingest import wait_for_open_chunks
from scheduling.ingest.changes import delivery_ended, first_day_noted, note_changes
from scheduling.ingest.patients import rekey
from scheduling.ingest.rules import DETAILS, SLOT
from scheduling.jobs import Background
from scheduling.merges import undo_merge
from scheduling.models import (
    Appointment,
    AppointmentRevision,
    Batch,
    Clinic,
    ClinicCode,
    Disappearance,
    EngagementEvent,
    Job,
    Outcome,
    Patient,
    PatientMerge,
    PatientRevision,
    ReceivedMessage,
    Rejection,
    Source,
    Specialty,
)
from scheduling.search_keys import KEYED
from scheduling.statuses import Status
from scheduling.undo.plan import DIRECTORY, PARTS, Plan, values
from scheduling.undo.summary import CHANGES, STAYS, Summary, summarise
from scheduling.undo.trail import together, without

State = Rejection.State


@transaction.atomic
def undo_import(batch: Batch, *, by: str) -> Summary:
    # Every source waits, because a merge or a clinic can be shared between them.
    wait_for_open_chunks()
    plan = Plan(Batch.objects.get(pk=batch.pk))
    summary = summarise(plan)
    affected = _patients_affected(plan)
    _mark_undone(plan, by)
    _undo_merges(plan, by)
    _undo_visits(plan)
    _undo_patients(plan)
    _undo_directory(plan)
    _undo_review(plan)
    _undo_first_load(plan)
    _note_visits_of(affected, plan.batch)
    plan.trail.keep_only(plan.staying() if summary.is_partial else {})
    _log(plan, summary, by)
    delivery_ended.send(Batch)
    return summary


@Background
def undo_in_background(job: Job, *, batch_id: int) -> dict[str, Any]:
    return undo_import(Batch.objects.get(pk=batch_id), by=job.started_by).counts


def _patients_affected(plan: Plan) -> pl.Series:
    """Those whose risk may change, or whether they may be called."""
    trail = plan.trail
    held = Rejection.objects.filter(batch__in=trail.batches, is_held=True)
    in_doubt = Appointment.objects.filter(
        source=plan.batch.source_id, external_id__in=held.values("external_id")
    )
    visits = [
        *(plan.restored(Appointment), plan.kept[Appointment], plan.removed[Appointment]),
        values(Disappearance, plan.removed[Disappearance], "appointment"),
        bulk.read(in_doubt, "id")["id"],
    ]
    patients = [
        values(Appointment, together(visits), "patient"),
        values(EngagementEvent, plan.removed[EngagementEvent], "patient"),
        bulk.read(plan.former_bookings(), id="patient")["id"],
        plan.restored(Patient),
    ]
    return without(together(patients), plan.removed[Patient])


def _note_visits_of(patients: pl.Series, batch: Batch) -> None:
    visits = Appointment.objects.filter(Among("patient", patients), day__gte=first_day_noted())
    note_changes(bulk.read(visits, "id", "day"), batch)


def _mark_undone(plan: Plan, by: str) -> None:
    now = timezone.now()
    # Whatever follows the diary by its imports' progress sees this too.
    batches = Batch.objects.filter(pk__in=plan.trail.batches)
    batches.update(undone_at=now, undone_by=by, progressed_at=now)
    plan.batch.refresh_from_db()
    ReceivedMessage.objects.filter(batch__in=plan.trail.batches).delete()


def _undo_merges(plan: Plan, by: str) -> None:
    merges = PatientMerge.objects.filter(Among("pk", plan.removed[PatientMerge]))
    for merge in merges.order_by("-pk"):
        undo_merge(merge, by=by)
    merges.delete()


def _undo_visits(plan: Plan) -> None:
    booking = [*SLOT, *DETAILS, "batch_id", "known_from"]
    former = bulk.read(plan.former_bookings(), *booking, id="appointment")
    for model in (EngagementEvent, Disappearance, Outcome, AppointmentRevision):
        bulk.delete(model, plan.removed[model])
    _remove_with_parts(plan, Appointment)
    _void(plan.kept[Appointment], plan.batch)
    for table in (Outcome, Disappearance, Appointment):
        _put_back(plan, table)
    bulk.update(Appointment, former)


def _void(ids: pl.Series, batch: Batch) -> None:
    """Keeps slots for what refers to them, but as never having been booked."""
    slots = bulk.read(
        Appointment.objects.filter(Among("pk", ids)), "id", "external_id", "known_from"
    )
    in_error = pl.lit(Status.ENTERED_IN_ERROR.value)
    voided = slots.select(
        "id",
        # The source's id is free again, and no later row can be mistaken for news of this slot.
        pl.col("external_id").str.head(160) + f" (undone import {batch.pk})",
        status=in_error,
        is_current=False,
        previous_id=pl.lit(None, pl.Int64),
        rescheduled_from=pl.lit(""),
    )
    bulk.update(Appointment, voided)
    outcomes = slots.select("known_from", appointment_id="id", status=in_error, batch_id=batch.pk)
    bulk.insert(Outcome, outcomes)


def _undo_patients(plan: Plan) -> None:
    bulk.delete(PatientRevision, plan.removed[PatientRevision])
    _remove_with_parts(plan, Patient)
    _put_back(plan, PatientRevision)
    _put_back(plan, Patient)
    restored = Patient.objects.filter(Among("pk", plan.restored(Patient)))
    rekey(bulk.read(restored, *KEYED, patient_id="id"))
    # Any later word on those who stay outranks the import that was wrong.
    Patient.objects.filter(Among("pk", plan.kept[Patient])).update(as_of=None)


def _undo_directory(plan: Plan) -> None:
    # Unless staff have chosen another since.
    named = Among("pk", plan.restored(Clinic)), Among("specialty", plan.trail.touched(Specialty))
    Clinic.objects.filter(*named).update(specialty=None)
    for model in (ClinicCode, *DIRECTORY):
        model._default_manager.filter(Among("pk", plan.removed[model])).delete()


def _undo_review(plan: Plan) -> None:
    _put_back(plan, Rejection)
    # What the batch replayed waits for a new decision.
    replayed = Rejection.objects.queued().filter(Among("pk", plan.restored(Rejection)))
    replayed.update(state=State.WAITING, settled_by="")
    undone = Rejection.objects.unsettled().filter(batch__undone_at__isnull=False)
    undone.update(state=State.WITHDRAWN, settled_at=timezone.now())


def _undo_first_load(plan: Plan) -> None:
    loads = plan.batch.source.batches.standing().filter(kind=Batch.Kind.APPOINTMENTS)
    first = loads.aggregate(first=Min("finished_at"))["first"]
    Source.objects.filter(pk=plan.batch.source_id).update(first_loaded_at=first)
    if not first:
        _put_back(plan, Source)


def _remove_with_parts(plan: Plan, model: type[Model]) -> None:
    ids = plan.removed[model]
    for part in PARTS[model]:
        bulk.delete(part, ids, by=f"{model._meta.model_name}_id")
    bulk.delete(model, ids)


def _put_back(plan: Plan, model: type[Model]) -> None:
    ours = without(plan.trail.touched(model), plan.trail.added(model), plan.left[model]).implode()
    for before in plan.trail.overwritten(model):
        bulk.update(model, before.filter(pl.col("id").is_in(ours)))


def _log(plan: Plan, summary: Summary, by: str) -> None:
    visits = together([plan.restored(Appointment), plan.kept[Appointment]])
    patients = together([plan.restored(Patient), values(Appointment, visits, "patient")])
    counts = {name: ("", summary.counts[name]) for name in CHANGES | STAYS if summary.counts[name]}
    what = f"Import {plan.batch.pk} undone"
    audit.record(
        audit.Action.CHANGED, what, by=by, patients=patients, subject=plan.batch, changes=counts
    )
