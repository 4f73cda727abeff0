"""The words for what became of an appointment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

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

# Such as an open slot or a note in the diary. Its row is skipped.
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
# With brackets, and the dashes that a word processor puts for a hyphen.
SPACING = r"[\s_()\u2010-\u2015-]"


def by_value(**values: Iterable[str]) -> dict[str, str]:
    """Turns each meaning's values into a status map."""
    return {value: meaning for meaning, some in values.items() for value in some}


def _cancelled_by(*people: str) -> list[str]:
    return [
        phrase
        for who in people
        for word in ("cancelled", "canceled", "cancellation", "cancel")
        for phrase in (f"{word} by {who}", f"{word} {who}", f"{who} {word}")
    ]


NO_SHOW_WORDS = [
    who + words
    for who in ("", "patient ", "pt ")
    for words in (
        *("no show", "no showed", "no call no show", "did not show", "missed"),
        *("missed appointment", "did not attend", "DNA", "failed to attend", "was not brought"),
    )
]
PLAIN_WORDS = by_value(
    booked=["scheduled", "confirmed", "unconfirmed"],
    attended=[
        *("completed", "complete", "arrived", "checked in", "checked out", "fulfilled"),
        *("seen", "kept", "showed", "showed up", "roomed"),
    ],
    attended_late=["arrived late and seen"],
    left_unseen=["left without being seen", "left without seen", "LWBS"],
    no_show=[*NO_SHOW_WORDS, *(REASON + words for words in (*NO_SHOW_WORDS, "NS", "N/S"))],
    cancelled=["canceled", "late cancel", "late cancellation"],
    cancelled_by_patient=_cancelled_by("patient", "pt"),
    cancelled_by_clinic=_cancelled_by("clinic", "provider", "hospital", "practice", "doctor"),
    rescheduled_by_patient=["patient rescheduled", "pt rescheduled"],
    rescheduled_by_clinic=["clinic rescheduled", "provider rescheduled"],
)


def status_key(text: str) -> str:
    """Without case or spacing. A value that is all punctuation, as some systems' are, stays."""
    keys = (re.sub(SPACING, "", part.lower()) or part.strip() for part in text.split(THEN))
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
    if meaning:
        return given_its_reason(meaning, reasons, meanings)
    return _told_by(reasons, meanings) if _reason_decides(status, meanings) else None


def value_to_map(text: str, meanings: Mapping[str, str]) -> str:
    """What a map should name: the status alone, unless it is one whose reason decides."""
    status = text.partition(THEN)[0]
    return text if _reason_decides(status, meanings) else status


def given_its_reason(meaning: str, reasons: Sequence[str], meanings: Mapping[str, str]) -> str:
    """The reason can tell who cancelled, or that a cancellation was really a no-show."""
    if status_of(meaning) not in (*CALLED_OFF, *ABSENT):
        return meaning
    in_words = (_plain_meanings().get(status_key(reason)) for reason in reasons)
    with_who = (each for each in in_words if each != meaning == status_of(each))
    return _told_by(reasons, meanings) or next(with_who, None) or meaning


@cache
def _plain_meanings() -> dict[str, str]:
    return meanings_by_key()


def _reason_decides(status: str, meanings: Mapping[str, str]) -> bool:
    prefix = status_key(status) + "|"
    return any(key.startswith(prefix) for key in meanings)


def _told_by(reasons: Sequence[str], meanings: Mapping[str, str]) -> str | None:
    for reason in reasons:
        key = status_key(REASON + reason)
        patterns = (each for each in reversed(list(meanings)) if ANY_REASON in each)
        fitting = (each for each in patterns if each.startswith(REASON) and fnmatchcase(key, each))
        if told := meanings.get(key) or meanings.get(next(fitting, "")):
            return told
    return None
