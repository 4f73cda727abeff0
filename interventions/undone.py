"""Bookings that came from an import which has been undone, and who was told of them."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from interventions.eligibility import contact_stop
from interventions.models import FollowUp, Message, MessageVisit
from interventions.models.reminders import FURTHEST_REMINDER
from scheduling.models import Appointment
from scheduling.statuses import Status

# A file is mostly undone so that it can be put right and imported again.
TIME_TO_IMPORT_AGAIN = timedelta(hours=1)


def is_undone(visit: Appointment) -> bool:
    """It says nothing of the real diary, where the booking may well stand."""
    return visit.status == Status.ENTERED_IN_ERROR and not visit.is_current


def lost_bookings(now: datetime) -> QuerySet[Appointment]:
    """Those still to come that no later import has brought back."""
    again = Appointment.objects.exclude(status=Status.ENTERED_IN_ERROR).filter(
        Q(start=OuterRef("start")) | Q(start=None),
        patient=OuterRef("patient"),
        clinic=OuterRef("clinic"),
        day=OuterRef("day"),
    )
    return Appointment.objects.filter(
        ~Exists(again),
        status=Status.ENTERED_IN_ERROR,
        is_current=False,
        day__gte=now.date(),
        stored_at__lt=now - TIME_TO_IMPORT_AGAIN,
    )


def follow_up_wrong_reminders(now: datetime) -> None:
    """No message would put it right: the visit may not exist, or has had its reminder already."""
    lost = lost_bookings(now).filter(day__lte=now.date() + timedelta(days=FURTHEST_REMINDER + 1))
    for visit in lost.filter(Exists(_reminders().filter(appointment=OuterRef("pk")))):
        _ask_staff_to_ring(visit, now)


def _reminders() -> QuerySet[MessageVisit]:
    sent = MessageVisit.objects.filter(message__state__in=Message.MAY_HAVE_ARRIVED)
    return sent.exclude(once_as="")


@transaction.atomic
def _ask_staff_to_ring(visit: Appointment, now: datetime) -> None:
    # Of two rounds at once, only one finds a reminder still to strike out.
    is_ours = visit.mentions.exclude(once_as="").update(once_as="")
    if is_ours and not contact_stop(visit.patient, now):
        said = _("They were reminded of %s, from an import since undone. Tell them what stands.")
        FollowUp.objects.create(
            kind=FollowUp.Kind.RING,
            patient_id=visit.patient_id,
            clinic_id=visit.clinic_id,
            asked_at=now,
            details=said % visit.when,
        )
