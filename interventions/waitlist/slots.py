"""The one rule for when a slot is really free."""

from datetime import datetime, timedelta

from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from interventions.models import FollowUp
from scheduling.models import Appointment, Closure, Outcome
from scheduling.spans import OVERLAPS, end_of
from scheduling.statuses import CALLED_OFF, ChangedBy, Status

# For a caller to undo a slip, or a patient to think again.
SECOND_THOUGHTS = timedelta(minutes=15)
NOT_HELD = [*CALLED_OFF, Status.ENTERED_IN_ERROR]


def free(visits: QuerySet[Appointment], now: datetime) -> QuerySet[Appointment]:
    given_up = _given_up(_timed(visits), now)
    closures = Closure.objects.filter(
        clinic=OuterRef("clinic"), first_day__lte=OuterRef("day"), last_day__gte=OuterRef("day")
    )
    usable = given_up.filter(~Exists(closures), ~_is_occupied(), start__gt=now)
    return usable.filter(source__is_test=False).exclude(walk_in=True)


def rebooked(visits: QuerySet[Appointment]) -> QuerySet[Appointment]:
    """Those that were called off, and whose time has gone to another booking."""
    return _timed(visits).filter(_is_occupied(), status__in=CALLED_OFF)


def _given_up(visits: QuerySet[Appointment], now: datetime) -> QuerySet[Appointment]:
    """A request to move frees nothing: the patient keeps their time until they have another."""
    requests = FollowUp.objects.filter(
        appointment=OuterRef("pk"), kind=FollowUp.Kind.CANCEL, asked_at__lte=now - SECOND_THOUGHTS
    ).exclude(closed_as=FollowUp.Closure.DROPPED)
    asked = Q(Exists(requests))
    outcomes = Outcome.objects.filter(appointment=OuterRef("pk"), known_until=None)
    news = outcomes.filter(batch__is_history=False)
    by_patient = Exists(news.filter(changed_by=ChangedBy.PATIENT))
    by_unknown = Exists(news.filter(changed_by=""))
    by_clinic = Exists(outcomes.filter(changed_by=ChangedBy.CLINIC))

    still_runs = Exists(_session().filter(status=Status.BOOKED))
    called_off = Exists(
        _session().filter(outcomes__known_until=None, outcomes__changed_by=ChangedBy.CLINIC)
    )
    return visits.filter(Q(status__in=CALLED_OFF) | (asked & Q(status=Status.BOOKED))).filter(
        ((asked | by_patient) & ~by_clinic & (still_runs | ~called_off))
        # Some sources never say who, and some name the clinic whenever staff enter a request.
        | ((asked | by_unknown) & still_runs)
    )


def _is_occupied() -> Exists:
    others = _session().filter(OVERLAPS)
    is_newer = Q(pk__gt=OuterRef("pk")) & ~Q(status=Status.ENTERED_IN_ERROR)
    # A newer booking that was cancelled in its turn has a freed slot of its own.
    is_held = is_newer | ~Q(status__in=NOT_HELD)
    # With no provider named, bookings side by side are usual, so only a later one counts.
    since = Outcome.objects.filter(
        appointment=OuterRef(OuterRef("pk")),
        known_until=None,
        known_from__lte=OuterRef("known_from"),
    )
    return Exists(others.filter(is_held, Q(provider__isnull=False) | Exists(since)))


def _session() -> QuerySet:
    """The same provider's other visits that day."""
    diary = _timed(Appointment.objects.filter(clinic=OuterRef("clinic"), day=OuterRef("day")))
    return diary.filter(lane=OuterRef("lane")).exclude(pk=OuterRef("pk"))


def _timed(visits: QuerySet[Appointment]) -> QuerySet:
    lane = Coalesce("provider", 0, output_field=BigIntegerField())
    return visits.annotate(lane=lane, end=end_of())
