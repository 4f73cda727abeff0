"""What FHIR and HL7 have in common about a visit's status and length."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from scheduling.statuses import ABSENT, CALLED_OFF, MEANINGS, status_key

# In a source's status map, this comes before one of its codes for why a visit was called off.
REASON = "reason:"
LONGEST_VISIT_MINUTES = 24 * 60


def status_of(meaning: str | None) -> str | None:
    return MEANINGS[meaning][0] if meaning in MEANINGS else None


def given_its_reason(meaning: str, codes: Iterable[str], meanings: Mapping[str, str]) -> str:
    """The reason can tell who cancelled, or that a cancellation was really a no-show."""
    if status_of(meaning) not in (*CALLED_OFF, *ABSENT):
        return meaning
    mapped = (meanings.get(status_key(REASON + code)) for code in codes)
    return next(filter(None, mapped), meaning)


def minutes_between(start: str | None, end: str | None) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        length = datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")
        return length / timedelta(minutes=1)
    return None


def first_believable(*minutes: float | None) -> int | None:
    return next((round(n) for n in minutes if n and 1 <= n <= LONGEST_VISIT_MINUTES), None)
