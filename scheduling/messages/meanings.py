"""What FHIR and HL7 have in common about a visit's length."""

from contextlib import suppress
from datetime import datetime, timedelta

LONGEST_VISIT_MINUTES = 24 * 60


def minutes_between(start: str | None, end: str | None) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        length = datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")
        return length / timedelta(minutes=1)
    return None


def first_believable(*minutes: float | None) -> int | None:
    return next((round(n) for n in minutes if n and 1 <= n <= LONGEST_VISIT_MINUTES), None)
