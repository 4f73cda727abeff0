"""The words for what became of an appointment."""

import re
from collections.abc import Mapping

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _


class Status(TextChoices):
    BOOKED = "booked", _("Booked")
    ATTENDED = "attended", _("Attended")
    ATTENDED_LATE = "attended_late", _("Attended late")
    LATE_NOT_SEEN = "late_not_seen", _("Too late to be seen")
    LEFT_UNSEEN = "left_unseen", _("Left before being seen")
    NO_SHOW = "no_show", _("No-show")
    CANCELLED = "cancelled", _("Cancelled")
    RESCHEDULED = "rescheduled", _("Rescheduled")
    ENTERED_IN_ERROR = "entered_in_error", _("Entered in error")


class ChangedBy(TextChoices):
    PATIENT = "patient", _("Patient")
    CLINIC = "clinic", _("Clinic")


# Plain strings, because Polars reads an enum member as a type of its own.
BOOKED = Status.BOOKED.value
RESCHEDULED = Status.RESCHEDULED.value
CAME = [Status.ATTENDED.value, Status.ATTENDED_LATE.value, Status.LEFT_UNSEEN.value]
ABSENT = [Status.NO_SHOW.value, Status.LATE_NOT_SEEN.value]
CALLED_OFF = [Status.CANCELLED.value, RESCHEDULED]
OUTCOME_CHOICES = [(value, label) for value, label in Status.choices if value != BOOKED]

# What a source's status value can be mapped to: a status and, where the value tells, who did it.
MEANINGS: dict[str, tuple[str, str | None]] = {
    **{status: (status, None) for status in Status.values},
    **{f"{status}_by_{who}": (status, who) for status in CALLED_OFF for who in ChangedBy.values},
}
PLAIN_WORDS = {
    "scheduled": "booked",
    "completed": "attended",
    "did not attend": "no_show",
    "dna": "no_show",
    "canceled": "cancelled",
}


def status_key(text: str) -> str:
    """Without case or spacing. A value that is all punctuation, as some systems' are, stays."""
    return re.sub(r"[\s_-]", "", text.lower()) or text


def meanings_by_key(*maps: Mapping[str, str]) -> dict[str, str]:
    """Our own words, and then each of the maps. A later one wins."""
    ours = {name: name for name in MEANINGS} | PLAIN_WORDS
    return {status_key(text): meaning for each in (ours, *maps) for text, meaning in each.items()}
