"""Decides what an undo removes, restores and leaves. It writes nothing.

An appointment, with all its slots, is undone whole or not at all, and so is a patient.
"""

from collections import defaultdict
from collections.abc import Collection

import polars as pl
from django.db.models import CASCADE, DO_NOTHING, ForeignKey, Model, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling import bulk
from scheduling.bulk import Among
from scheduling.ingest.footprints import UNDO_WITHIN
from scheduling.jobs import JobFailed
from scheduling.links import keys_to
from scheduling.models import (
    Appointment,
    AppointmentRevision,
    Batch,
    Clinic,
    ClinicCode,
    DiaryChange,
    Disappearance,
    EngagementEvent,
    Outcome,
    Patient,
    PatientMerge,
    PatientRevision,
    Provider,
    Rejection,
    SearchKey,
    Specialty,
    VisitType,
)
from scheduling.undo.trail import Trail, together, without

Ids = dict[type[Model], pl.Series]
# These say nothing by themselves, and go with their slot or patient.
PARTS: dict[type[Model], tuple[type[Model], ...]] = {
    Appointment: (AppointmentRevision, DiaryChange, Disappearance, Outcome),
    Patient: (PatientRevision, SearchKey),
}
DIRECTORY = (Provider, VisitType, Clinic, Specialty)


class CannotUndo(JobFailed):
    """The message says why."""


def check_undoable(batch: Batch) -> None:
    now, theirs = timezone.now(), Batch.objects.with_replays_of(batch)
    if batch.channel == Batch.Channel.ADMIN:
        raise CannotUndo(
            _("Staff entered this. Correct it on the appointment's or patient's page.")
        )
    if theirs.loading(now).exists():
        raise CannotUndo(_("This import is still running."))
    if batch.undone_at and not Trail(batch).footprints.exists():
        raise CannotUndo(_("This import has already been undone."))
    if batch.started_at < now - UNDO_WITHIN:
        raise CannotUndo(_("An import can be undone for %d days.") % UNDO_WITHIN.days)


class Plan:
    def __init__(self, batch: Batch) -> None:
        check_undoable(batch)
        self.batch, self.trail = batch, Trail(batch)
        # Later deliveries rely on these, so they stay as they are.
        self.left: Ids = defaultdict(lambda: together([]))
        # The batch created these, but other records refer to them.
        self.kept: Ids = defaultdict(lambda: together([]))
        # The batch created these, and they go.
        self.removed: Ids = defaultdict(lambda: together([]))
        self._leave_what_was_built_on()
        self._remove_facts()
        self._remove_slots()
        self._remove_patients()
        self._remove_directory()

    def restored(self, model: type[Model]) -> pl.Series:
        return without(self.trail.changed(model), self.left[model])

    def staying(self) -> Ids:
        """What another undo could yet remove. A slot that was kept is no longer the source's."""
        staying = {m: together([self.left[m], self.kept[m]]) for m in {*self.left, *self.kept}}
        return staying | {Appointment: self.left[Appointment]}

    def former_bookings(self) -> QuerySet[AppointmentRevision]:
        """For each booking that the batch corrected, the revision that holds what it was before."""
        revisions = AppointmentRevision.objects.filter(
            Among("pk", self.removed[AppointmentRevision])
        )
        first = bulk.read(revisions, "id", "appointment").group_by("appointment").min()
        first = first.filter(pl.col("appointment").is_in(self.restored(Appointment).implode()))
        return AppointmentRevision.objects.filter(Among("pk", first["id"]))

    def _leave_what_was_built_on(self) -> None:
        trail, left = self.trail, self.left
        needed = _needed_by_unfinished_work()
        needed = needed.filter(needed.is_in(trail.added(Appointment).implode()))
        spoken_of = together([trail.touched_since(Appointment), needed])
        visits = values(Appointment, spoken_of, "external_id")
        named = Among("external_id", visits)
        left[Appointment] = _ids(Appointment.objects.filter(named, source=self.batch.source_id))
        left[Patient] = trail.touched_since(Patient)
        left[Clinic] = trail.touched_since(Clinic)
        left[PatientMerge] = self._merges_built_on()

        of_visits, of_patients = (
            Among("appointment", left[Appointment]),
            Among("patient", left[Patient]),
        )
        of_either = Q(of_visits) | Q(of_patients, appointment=None)
        parts: dict[type[Model], Q] = {
            **dict.fromkeys((AppointmentRevision, Disappearance, Outcome), Q(of_visits)),
            PatientRevision: Q(of_patients),
            Rejection: Q(named, is_held=True),
            # In a file of events, each stands alone.
            EngagementEvent: Q(pk=None) if self.batch.kind == Batch.Kind.EVENTS else of_either,
        }
        for model, theirs in parts.items():
            found = _ids(model._default_manager.filter(theirs))
            left[model] = together([found, trail.touched_since(model)])

    def _merges_built_on(self) -> pl.Series:
        """All of a person's merges stay if any was restated, added to, or undone by staff."""
        ours = self.trail.added(PatientMerge)
        if ours.is_empty():
            return ours
        merges = bulk.read(
            PatientMerge.objects.filter(pk__gte=ours.min()),
            *("id", "duplicate", "survivor", "known_until"),
            leads_to="survivor__survivor",
        )
        is_ours = pl.col("id").is_in(ours.implode())
        is_built_on = (
            ~is_ours
            | pl.col("known_until").is_not_null()
            | pl.col("duplicate").is_in(self.left[Patient].implode())
        )
        person = pl.coalesce("leads_to", "survivor")
        return merges.filter(is_ours, is_built_on.any().over(person))["id"]

    def _remove_facts(self) -> None:
        for model in (AppointmentRevision, Disappearance, EngagementEvent, Outcome, PatientMerge):
            self.removed[model] = without(self.trail.added(model), self.left[model])

    def _remove_slots(self) -> None:
        # Slots point to each other only within one appointment.
        self._remove_unused(Appointment, ignoring=(Appointment, *PARTS[Appointment]))

    def _remove_patients(self) -> None:
        # A record points to its survivor only while a merge does.
        self._remove_unused(Patient, ignoring=(Patient, *PARTS[Patient]))
        # One who stays is no use without their details.
        kept = Among("patient", self.kept[Patient])
        theirs = _ids(PatientRevision.objects.filter(kept))
        added = self.trail.added(PatientRevision)
        self.removed[PatientRevision] = without(added, self.left[PatientRevision], theirs)
        self.left[PatientRevision] = together([self.left[PatientRevision], theirs])

    def _remove_directory(self) -> None:
        codes = self.trail.added(ClinicCode)
        # For now, so that a clinic is not kept for its own code.
        self.removed[ClinicCode] = codes
        for model in DIRECTORY:
            self._remove_unused(model)
        # Of a clinic that was there before, the code stays if the source's visits do.
        clinics = without(values(ClinicCode, codes, "clinic"), self.trail.added(Clinic))
        visits = self._lasting(Appointment).filter(source=self.batch.source_id)
        in_use = _distinct(visits.filter(Among("clinic", clinics)), "clinic")
        staying = Among("clinic", together([in_use, self.kept[Clinic], self.left[Clinic]]))
        self.kept[ClinicCode] = _ids(ClinicCode.objects.filter(staying, Among("pk", codes)))
        self.removed[ClinicCode] = without(codes, self.kept[ClinicCode])

    def _remove_unused(self, model: type[Model], ignoring: Collection[type[Model]] = ()) -> None:
        added = unused = without(self.trail.added(model), self.left[model])
        for key in keys_to(model):
            if len(unused) and key.model not in ignoring and _keeps(key):
                users = self._lasting(key.model).filter(Among(key.name, unused))
                unused = without(unused, _distinct(users, key.name))
        self.removed[model], self.kept[model] = unused, without(added, unused)

    def _lasting(self, model: type[Model]) -> QuerySet:
        """The rows whose links will outlast the undo."""
        rows, going = model._base_manager.all(), self.removed[model]
        if model is Appointment:
            # A corrected booking will link to whatever its revision does.
            staying = together([self.left[model], self.kept[model]])
            return rows.filter(~Q(batch__in=self.trail.batches) | Q(Among("pk", staying)))
        if model is AppointmentRevision:
            going = without(going, _ids(self.former_bookings()))
        if model is Clinic:
            going = together([going, self.restored(Clinic)])
        return rows.exclude(Among("pk", going))


def values(model: type[Model], ids: pl.Series, field: str) -> pl.Series:
    return _distinct(model._default_manager.filter(Among("pk", ids)), field)


def _needed_by_unfinished_work() -> pl.Series:
    """A model that links to visits says which of its rows are `unfinished_work`, if any can be."""
    return together(
        _distinct(unfinished(), key.name)
        for key in keys_to(Appointment)
        if (unfinished := getattr(key.model, "unfinished_work", None))
    )


def _keeps(key: ForeignKey) -> bool:
    """Whether a row that points this way keeps what it points to."""
    on_delete = key.remote_field.on_delete
    if key.related_model in DIRECTORY:
        # A clinic's settings and tallies go with it, but not its staff, keys, calls or other codes.
        is_chosen = bool(key.model._meta.auto_created) or key.model is ClinicCode
        return is_chosen or on_delete is not CASCADE
    # The audit log is built to outlive those whom it mentions.
    return on_delete is not DO_NOTHING


def _ids(rows: QuerySet) -> pl.Series:
    return bulk.read(rows, "id")["id"]


def _distinct(rows: QuerySet, field: str) -> pl.Series:
    return bulk.read(rows.distinct(), id=field)["id"].drop_nulls()
