"""Drops the tallies that the diary has moved on from.

Ingest only ever adds facts and closes them, so what has changed is what lies past the watermark.
"""

from collections import defaultdict
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max, OuterRef, Q, QuerySet
from django.utils import timezone

from interventions.models import Tally, Watermark
from scheduling.clock import ALWAYS, local_date
from scheduling.ingest import wait_for_open_chunks
from scheduling.models import Appointment, AppointmentRevision, Batch, Clinic, Outcome

OF_VISIT = ("appointment__clinic", "appointment__day")


def drop_changed_tallies() -> None:
    mark = Watermark.objects.first()
    if mark and all(getattr(mark, name) == value for name, value in _position().items()):
        return
    with transaction.atomic():
        # An open chunk could otherwise commit ids lower than the ones read here.
        wait_for_open_chunks()
        position = _position()
    if not mark or _past_was_rewritten(mark, position["clinics"]):
        Tally.objects.all().delete()
    else:
        for month, clinics in _changed_months(mark).items():
            Tally.objects.filter(month=month, clinic__in=clinics).delete()
    Watermark.objects.update_or_create(position, pk=1)


def _position() -> dict[str, Any]:
    def highest(rows: QuerySet, field: str = "pk") -> Any:
        return rows.aggregate(highest=Max(field))["highest"]

    # Asked this way round, it is one look in the index for each clinic.
    first_day = Appointment.objects.filter(clinic=OuterRef("pk")).order_by("day").values("day")[:1]
    in_use = Clinic.objects.alias(first_day=first_day).filter(first_day__isnull=False)
    return {
        "fed_at": highest(Batch.objects.all(), "progressed_at"),
        "last_appointment": highest(Appointment.objects.all()) or 0,
        "last_outcome": highest(Outcome.objects.all()) or 0,
        "last_revision": highest(AppointmentRevision.objects.all()) or 0,
        "clinics": sorted(in_use.values_list("pk", flat=True)),
    }


def _past_was_rewritten(mark: Watermark, clinics: list[int]) -> bool:
    """A merge moves a clinic's diary, history backdates its news, and an undo removes facts."""
    was_emptied = not set(mark.clinics) <= set(clinics)
    backdating = Q(updated__gt=0) | Q(kind=Batch.Kind.EVENTS, created__gt=0)
    rewriting = Q(backdating, is_history=True) | Q(undone_at__isnull=False)
    return was_emptied or _batches_since(mark).filter(rewriting).exists()


def _batches_since(mark: Watermark) -> QuerySet[Batch]:
    return Batch.objects.filter(progressed_at__gt=mark.fed_at or ALWAYS)


def _changed_months(mark: Watermark) -> dict[date, set[int]]:
    revisions = AppointmentRevision.objects.filter(pk__gt=mark.last_revision)
    changes = [
        Appointment.objects.filter(pk__gt=mark.last_appointment).values_list("clinic", "day"),
        Outcome.objects.filter(pk__gt=mark.last_outcome).values_list(*OF_VISIT),
        revisions.values_list("clinic", "day"),
        revisions.values_list(*OF_VISIT),
    ]
    if _batches_since(mark).filter(updated__gt=0).exists():
        # An outcome can be withdrawn with none in its place.
        withdrawn = Outcome.objects.filter(known_until__gte=mark.fed_at or ALWAYS)
        changes.append(withdrawn.values_list(*OF_VISIT))
    days = {pair for changed in changes for pair in changed.order_by().distinct()}

    now = timezone.now()
    todays = {
        pk: local_date(now, zone) for pk, zone in Clinic.objects.values_list("pk", "timezone")
    }
    months = defaultdict(set)
    for clinic, day in days:
        # No tally holds a day that isn't over, and that is where most of a feed's news is.
        if day < todays.get(clinic, date.max):
            months[day.replace(day=1)].add(clinic)
    return months
