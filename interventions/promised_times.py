"""Times that a patient has asked for and the source has yet to book, so nobody else can.

A time is promised by choosing an open slot in a call, or by accepting a waitlist offer.
"""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from interventions.models import FollowUp, FreedSlot, Offer
from scheduling.models import Appointment, ClinicCode, OpenSlot
from scheduling.spans import OVERLAPS, end_of
from scheduling.statuses import Status


def lock_times(slot: OpenSlot) -> None:
    """Holds back other callers' choices, and acceptances for that day."""
    clinic = slot.clinic_code.clinic_id
    codes = ClinicCode.objects.filter(clinic=clinic)
    freed = FreedSlot.objects.filter(appointment__clinic=clinic, appointment__day=slot.day)
    for rows in codes, freed:
        list(rows.select_for_update(no_key=True, of=["self"]).order_by("pk"))


def open_and_unpromised(slots: QuerySet[OpenSlot], visit: Appointment) -> QuerySet[OpenSlot]:
    """Of its clinic's slots, those in which the visit would clash with no other's promise."""
    chosen = _chosen().filter(clinic=visit.clinic_id).exclude(appointment=visit)
    accepted = _timed(
        FreedSlot.objects.filter(
            offers__state=Offer.State.ACCEPTED, appointment__clinic=visit.clinic_id
        )
    )
    same_slot = chosen.filter(new_slot_id=OuterRef("external_id"), start=OuterRef("start"))
    minutes = Value(visit.duration_minutes) if visit.duration_minutes else "duration_minutes"
    # Open slots with no provider may stand side by side, so only their ids tell them apart.
    same_provider = chosen.exclude(whose="").filter(OVERLAPS, whose__iexact=OuterRef("whose"))
    return slots.annotate(end=end_of(minutes=minutes), whose=F("provider")).filter(
        ~Exists(same_slot), ~Exists(same_provider), ~_clashes_with(accepted)
    )


def freed_and_unpromised(slots: QuerySet[FreedSlot]) -> QuerySet[FreedSlot]:
    chosen = _chosen().filter(clinic=OuterRef("appointment__clinic"))
    return _timed(slots).filter(~_clashes_with(chosen))


def _clashes_with(promises: QuerySet) -> Q:
    """Where either names no provider, they may be the same one."""
    at_once = promises.filter(OVERLAPS)
    theirs = at_once.filter(Q(whose="") | Q(whose__iexact=OuterRef("whose")))
    return Q(Exists(theirs)) | Q(Exists(at_once), whose="")


def _chosen() -> QuerySet:
    lately = timezone.now() - timedelta(days=1)
    requests = FollowUp.objects.filter(new_start__gt=lately, appointment__status=Status.BOOKED)
    return requests.exclude(closed_as=FollowUp.Closure.DROPPED).alias(
        start=F("new_start"),
        end=end_of("new_start", "appointment__duration_minutes"),
        whose=F("new_provider"),
    )


def _timed(slots: QuerySet) -> QuerySet:
    timed: QuerySet = slots.alias(
        start=F("appointment__start"),
        end=end_of("appointment__start", "appointment__duration_minutes"),
        whose=Coalesce("appointment__provider__code", Value("")),
    )
    return timed
