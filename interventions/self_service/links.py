"""The links that open a patient's own page."""

from collections.abc import Collection
from datetime import datetime, timedelta
from hashlib import sha256

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from interventions.models import Message, Offer, PatientLink
from scheduling.clock import first_instant
from scheduling.models import Appointment, Patient

# 95 bits, in letters and digits, which any phone shows as one link.
SECRET_LENGTH = 16
PREFIX = "v/"


@transaction.atomic
def link_for(
    patient: Patient, visits: Collection[Appointment], message: Message | None = None
) -> str:
    """A new address each time. It works until the day of the last visit ends."""
    link, address = _new(patient, max(map(_end_of_day, visits)), message)
    link.visits.add(*visits)
    return address


def link_to_offer(offer: Offer, message: Message | None = None) -> str:
    """It outlasts the offer, to say what became of it."""
    return _new(offer.entry.patient, _end_of_day(offer.visit), message, offer)[1]


def find_link(secret: str) -> PatientLink | None:
    live = PatientLink.objects.filter(expires_at__gt=timezone.now())
    return live.select_related("patient").filter(digest=_digest(secret)).first()


def forget_expired_links() -> None:
    # Looking first spares every tick SQLite's write lock.
    if (expired := PatientLink.objects.filter(expires_at__lte=timezone.now())).exists():
        expired.delete()


def _new(
    patient: Patient, expires_at: datetime, message: Message | None, offer: Offer | None = None
) -> tuple[PatientLink, str]:
    secret = get_random_string(SECRET_LENGTH)
    link = PatientLink.objects.create(
        digest=_digest(secret), patient=patient, message=message, offer=offer, expires_at=expires_at
    )
    return link, settings.PUBLIC_URL + reverse("own:page", args=[secret])


def _end_of_day(visit: Appointment) -> datetime:
    return first_instant(visit.day + timedelta(days=1), visit.clinic.timezone)


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
