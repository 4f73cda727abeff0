"""A wish for no more messages that comes from the number or address itself.

Once its patient is erased, the address is kept only as a digest, and the wish still holds.
"""

from collections.abc import Iterable

from django.utils import timezone

from interventions.models import Silence
from scheduling.digests import digesters, digests_of


def silences_of(addresses: Iterable[str]) -> dict[str, Silence]:
    """Those that stand, by address."""
    spellings = {address: address for address in addresses}
    spellings |= {digest(address): address for digest in digesters() for address in spellings}
    standing = Silence.objects.standing().filter(address__in=spellings)
    return {spellings[each.address]: each for each in standing}


def silence(address: str, cause: Silence.Cause) -> None:
    if not silences_of([address]):
        details = {"cause": cause, "since": timezone.now()}
        Silence.objects.get_or_create(address=address, lifted_at=None, defaults=details)


def lift(address: str) -> None:
    standing = Silence.objects.standing().filter(address__in=[address, *digests_of(address)])
    standing.update(lifted_at=timezone.now())


def disguise(address: str) -> None:
    Silence.objects.filter(address=address).exclude(lifted_at=None).delete()
    Silence.objects.filter(address=address).update(address=digests_of(address)[0])
