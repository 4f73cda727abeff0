"""The words for what became of an appointment."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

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

# Such as an open slot or a note in the diary. Its row is rejected.
NOT_AN_APPOINTMENT = "not_an_appointment"
# What a source's status value can be mapped to: a status and, where the value tells, who did it.
MEANINGS: dict[str, tuple[str, str | None]] = {
    **{status: (status, None) for status in Status.values},
    **{f"{status}_by_{who}": (status, who) for status in CALLED_OFF for who in ChangedBy.values},
    NOT_AN_APPOINTMENT: (NOT_AN_APPOINTMENT, None),
}
# A status may be followed by what explains it, as in "x | Patient no show".
THEN = " | "
# In a map, "x | *" is the status x with any reason in words.
ANY_REASON = "*"
# In a map, this comes before a reason that can follow any cancellation, move or absence.
REASON = "reason:"


def by_value(**values: Iterable[str]) -> dict[str, str]:
    """Turns each meaning's values into a status map."""
    return {value: meaning for meaning, some in values.items() for value in some}


PLAIN_WORDS = by_value(
    booked=["scheduled", "confirmed"],
    attended=["completed", "complete", "arrived", "checked in", "checked out", "fulfilled"],
    attended_late=["arrived late and seen"],
    left_unseen=["left without being seen", "left without seen", "LWBS"],
    no_show=[
        *("did not attend", "DNA", "failed to attend", "was not brought", "no showed"),
        *(f"{REASON}no show", f"{REASON}patient no show"),
    ],
    cancelled=["canceled"],
    cancelled_by_patient=["canceled by patient", "patient cancelled", "patient canceled"],
    cancelled_by_clinic=[
        phrase
        for who in ("clinic", "provider", "hospital")
        for cancelled in ("cancelled", "canceled")
        for phrase in (f"{cancelled} by {who}", f"{who} {cancelled}")
    ],
)


def status_key(text: str) -> str:
    """Without case or spacing. A value that is all punctuation, as some systems' are, stays."""
    keys = (re.sub(r"[\s_-]", "", part.lower()) or part.strip() for part in text.split(THEN))
    # A spreadsheet or a data frame may have written the code 5 as 05 or 5.0.
    return "|".join(re.sub(r"^0*([0-9]+)\.0+$|^0+([0-9]+)$", r"\1\2", key) for key in keys)


def meanings_by_key(*maps: Mapping[str, str]) -> dict[str, str]:
    """Our own words, and then each of the maps. A later one wins."""
    ours = {name: name for name in MEANINGS} | PLAIN_WORDS
    return {status_key(text): meaning for each in (ours, *maps) for text, meaning in each.items()}


def meaning_choices() -> list[tuple[str, str]]:
    def label(status: str, who: str | None) -> str:
        if status == NOT_AN_APPOINTMENT:
            return str(_("Not an appointment"))
        by = {"patient": _("%s by the patient"), "clinic": _("%s by the clinic")}.get(
            who or "", "%s"
        )
        return by % Status(status).label

    return [(meaning, label(*parts)) for meaning, parts in MEANINGS.items()]


def status_of(meaning: str | None) -> str | None:
    return MEANINGS[meaning][0] if meaning in MEANINGS else None


def meaning_of(text: str, meanings: Mapping[str, str]) -> str | None:
    """Of a status, with any reason that follows it. None if that is not known."""
    if meaning := meanings.get(status_key(text)):
        return meaning
    status, *reasons = text.split(THEN)
    if paired := [m for r in reasons if (m := meanings.get(status_key(status + THEN + r)))]:
        return paired[0]
    meaning = meanings.get(status_key(status))
    if not meaning and any(letter.isalpha() for letter in "".join(reasons)):
        meaning = meanings.get(status_key(status + THEN + ANY_REASON))
    return meaning and given_its_reason(meaning, reasons, meanings)


def value_to_map(text: str, meanings: Mapping[str, str]) -> str:
    """What a map should name: the status alone, unless it is one whose reason decides."""
    status = text.partition(THEN)[0]
    prefix = status_key(status) + "|"
    return text if any(key.startswith(prefix) for key in meanings) else status


def given_its_reason(meaning: str, reasons: Iterable[str], meanings: Mapping[str, str]) -> str:
    """The reason can tell who cancelled, or that a cancellation was really a no-show."""
    if status_of(meaning) not in (*CALLED_OFF, *ABSENT):
        return meaning
    patterns = [key for key in meanings if key.startswith(REASON) and ANY_REASON in key]
    for reason in reasons:
        key = status_key(REASON + reason)
        fitting = (each for each in reversed(patterns) if fnmatchcase(key, each))
        if told := meanings.get(key) or meanings.get(next(fitting, "")):
            return told
    return meaning
