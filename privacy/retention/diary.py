"""What is left of the diary, and of our work on it, from before the first day that is kept."""

from datetime import date, datetime

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet

from interventions.models import (
    Decision,
    FollowUp,
    Intervention,
    ListChange,
    Participant,
    WaitlistEntry,
    WorkItem,
)
from privacy.models import Retention
from privacy.retention.periods import first_day_kept, kept_pilots
from scheduling.clock import ALWAYS, first_instant
from scheduling.models import Appointment, AppointmentRevision, EngagementEvent, OptOut, Patient

REFUSES_CONTACT = Q(do_not_contact=True) | Q(sms_consent=False) | Q(email_consent=False)


def visits(periods: Retention) -> QuerySet[Appointment]:
    """A slot that was moved stays as long as the visit does, or a file could move it back."""
    day = _day(periods)
    moved_to = Appointment.objects.filter(
        source=OuterRef("source"), external_id=OuterRef("external_id"), is_current=True
    )
    waited_on = WaitlistEntry.objects.waiting().filter(instead_of=OuterRef("pk"))
    return Appointment.objects.filter(
        Q(is_current=True) | ~Exists(moved_to.filter(day__gte=day)), ~Exists(waited_on), day__lt=day
    )


def list_places(periods: Retention) -> QuerySet[WorkItem]:
    day = _day(periods)
    of_kept_visits = {"item": OuterRef("pk"), "appointment__day__gte": day}
    return WorkItem.objects.filter(
        *(~Exists(model.objects.filter(**of_kept_visits)) for model in (Decision, ListChange)),
        run__date__lt=day,
    )


def unlisted_calls(periods: Retention) -> QuerySet[Intervention]:
    return Intervention.objects.filter(item=None, made_at__lt=_moment(periods))


def follow_ups(periods: Retention) -> QuerySet[FollowUp]:
    return FollowUp.objects.filter(appointment=None, asked_at__lt=_moment(periods))


def events(periods: Retention) -> QuerySet[EngagementEvent]:
    return EngagementEvent.objects.filter(appointment=None, occurred_at__lt=_moment(periods))


def waitlist_entries(periods: Retention) -> QuerySet[WaitlistEntry]:
    ended = WaitlistEntry.objects.exclude(state=WaitlistEntry.State.WAITING)
    return ended.filter(stored_at__lt=_moment(periods))


def patients(periods: Retention) -> QuerySet[Patient]:
    """Each person's surviving record, if none of their records has any reason to stay.

    A wish not to be contacted is a reason, because it must hold if they book again.
    """
    day, moment = _day(periods), _moment(periods)
    reasons: list[QuerySet] = [
        Appointment.objects.filter(day__gte=day),
        AppointmentRevision.objects.filter(appointment__day__gte=day),
        EngagementEvent.objects.filter(occurred_at__gte=moment),
        Intervention.objects.filter(made_at__gte=moment),
        FollowUp.objects.filter(asked_at__gte=moment),
        WaitlistEntry.objects.exclude(pk__in=waitlist_entries(periods)),
        OptOut.objects.filter(known_until=None),
        Participant.objects.filter(pilot__in=kept_pilots(periods).order_by()),
    ]
    is_idle = Q(
        *(~Exists(rows.filter(patient=OuterRef("pk"))) for rows in reasons),
        ~REFUSES_CONTACT,
        stored_at__lt=moment,
    )
    duplicates = Patient.objects.filter(survivor=OuterRef("pk")).exclude(is_idle)
    return Patient.objects.filter(is_idle, ~Exists(duplicates), survivor=None)


def _day(periods: Retention) -> date:
    return first_day_kept(periods) or ALWAYS.date()


def _moment(periods: Retention) -> datetime:
    day = first_day_kept(periods)
    return first_instant(day, settings.TIME_ZONE) if day else ALWAYS
