"""The links that open a patient's own page."""

from collections.abc import Collection
from datetime import datetime, timedelta
from hashlib import sha256

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import get_random_string

from interventions.models import PatientLink
from scheduling.clock import first_instant
from scheduling.models import Appointment, Patient

# 95 bits, in letters and digits, which any phone shows as one link.
SECRET_LENGTH = 16
PREFIX = "v/"


def link_for(patient: Patient, visits: Collection[Appointment]) -> str:
    """A new address each time. It works until the day of the last visit ends."""
    return new_link(patient, visits, max(map(end_of_day, visits)))[1]


@transaction.atomic
def new_link(
    patient: Patient, visits: Collection[Appointment], expires_at: datetime
) -> tuple[PatientLink, str]:
    secret = get_random_string(SECRET_LENGTH)
    link = PatientLink.objects.create(
        digest=_digest(secret), patient=patient, expires_at=expires_at
    )
    link.visits.add(*visits)
    return link, f"{settings.PUBLIC_URL}/{PREFIX}{secret}"


def find_link(secret: str) -> PatientLink | None:
    live = PatientLink.objects.filter(expires_at__gt=timezone.now())
    return live.select_related("patient").filter(digest=_digest(secret)).first()


def end_of_day(visit: Appointment) -> datetime:
    return first_instant(visit.day + timedelta(days=1), visit.clinic.timezone)


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
