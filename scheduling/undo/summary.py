"""A plan in figures and words, for whoever has to confirm it."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import Model
from django.utils.translation import gettext_lazy as _

from scheduling.bulk import Among
from scheduling.ingest.patients import STOPS
from scheduling.jobs import Background
from scheduling.models import (
    Appointment,
    Batch,
    Clinic,
    Disappearance,
    EngagementEvent,
    Job,
    Outcome,
    Patient,
    PatientMerge,
    Rejection,
)
from scheduling.undo.plan import Plan, values
from scheduling.undo.trail import together, without

CHANGES = {
    "appointments_removed": _("Appointments removed"),
    "appointments_restored": _("Appointments put back as they were"),
    "moves_undone": _("Moves undone"),
    "outcomes_removed": _("Outcomes removed"),
    "patients_removed": _("Patients removed"),
    "patients_restored": _("Patients whose details are put back"),
    "stops_lifted": _("Patients no longer marked as dead or not to be contacted"),
    "merges_undone": _("Patient merges undone"),
    "events_removed": _("Engagement events removed"),
    "clinics_removed": _("Clinics removed, with their settings"),
    "vanished_returned": _("Vanished bookings that return to the lists"),
    "held_rows_withdrawn": _("Held rows withdrawn"),
    "first_loads_undone": _("Sources whose next import is a first load again"),
}
STAYS = {
    "appointments_left": _("Appointments that a later delivery, staff or a patient spoke of"),
    "patients_left": _("Patients whose details a later delivery has given"),
    "merges_left": _("Patient merges that have been restated or built on"),
    "events_left": _("Engagement events that a later delivery relies on"),
    "slots_kept": _("Slots kept as entered in error, for their scores and calls"),
    "patients_kept": _("New patients whom calls, scores or other records refer to"),
    "clinics_kept": _("New clinics that have other visits, calls or staff"),
}


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]

    @property
    def changes(self) -> list[tuple[Any, int]]:
        return self._lines(CHANGES)

    @property
    def stays(self) -> list[tuple[Any, int]]:
        return self._lines(STAYS)

    @property
    def is_partial(self) -> bool:
        return any(count for name, count in self.counts.items() if name.endswith("_left"))

    def _lines(self, labels: dict[str, Any]) -> list[tuple[Any, int]]:
        return [
            (label, self.counts[name]) for name, label in labels.items() if self.counts.get(name)
        ]


def summarise(plan: Plan) -> Summary:
    going = together([plan.removed[Appointment], plan.kept[Appointment]])
    restored = plan.restored(Appointment)
    moves = Appointment.objects.filter(Among("previous", restored), Among("pk", going)).count()
    successors = Appointment.objects.filter(Among("pk", going), previous__isnull=False).count()
    held = Rejection.objects.unsettled().filter(batch__in=plan.trail.batches)
    return Summary(
        {
            "appointments_removed": len(going) - successors,
            "appointments_restored": len(restored),
            "moves_undone": moves,
            "outcomes_removed": len(plan.removed[Outcome]),
            "patients_removed": len(plan.removed[Patient]),
            "patients_restored": len(plan.restored(Patient)),
            "stops_lifted": _stops_lifted(plan),
            "merges_undone": len(plan.removed[PatientMerge]),
            "events_removed": len(plan.removed[EngagementEvent]),
            "clinics_removed": len(plan.removed[Clinic]),
            "vanished_returned": len(plan.removed[Disappearance]),
            "held_rows_withdrawn": held.count(),
            "first_loads_undone": int(_is_only_load(plan)),
            "appointments_left": len(appointments_left(plan)),
            "patients_left": len(_left(plan, Patient)),
            "merges_left": len(_left(plan, PatientMerge)),
            "events_left": len(_left(plan, EngagementEvent)),
            "slots_kept": len(plan.kept[Appointment]),
            "patients_kept": len(plan.kept[Patient]),
            "clinics_kept": len(plan.kept[Clinic]) + len(_left(plan, Clinic, changed=False)),
        }
    )


@Background
def summarise_in_background(job: Job, *, batch_id: int) -> dict[str, Any]:
    return summarise(Plan(Batch.objects.get(pk=batch_id))).counts


def appointments_left(plan: Plan) -> pl.Series:
    """By the source's ids."""
    return values(Appointment, _left(plan, Appointment), "external_id").sort()


def patients_left(plan: Plan) -> pl.Series:
    return values(Patient, _left(plan, Patient), "external_id").sort()


def _left(plan: Plan, model: type[Model], changed: bool = True) -> pl.Series:
    """Those that would otherwise have been removed or put back."""
    written = together([plan.trail.added(model), *[plan.trail.changed(model)] * changed])
    return without(written, without(written, plan.left[model]))


def _stops_lifted(plan: Plan) -> int:
    images = [each for each in plan.trail.overwritten(Patient) if STOPS[0] in each.columns]
    if not images:
        return 0
    before = pl.concat(images).unique("id", keep="last")
    callable_before = before.filter(~pl.any_horizontal(pl.col(STOPS).fill_null(False)))["id"]
    restored = Among("pk", plan.restored(Patient))
    patients = Patient.objects.filter(restored, Among("pk", callable_before))
    return (patients.filter(deceased=True) | patients.filter(do_not_contact=True)).count()


def _is_only_load(plan: Plan) -> bool:
    source = plan.batch.source
    loads = source.batches.standing().filter(kind=Batch.Kind.APPOINTMENTS)
    return bool(source.first_loaded_at) and not loads.exclude(pk__in=plan.trail.batches).exists()
