"""A wish for no more messages that comes from the number or address itself."""

from django.utils import timezone

from interventions.models import Silence


def silence(address: str, cause: Silence.Cause) -> None:
    details = {"cause": cause, "since": timezone.now()}
    Silence.objects.get_or_create(address=address, lifted_at=None, defaults=details)


def lift(address: str) -> None:
    Silence.objects.standing().filter(address=address).update(lifted_at=timezone.now())
