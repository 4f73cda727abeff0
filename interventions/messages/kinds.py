"""What a message can be about. A new kind subclasses `Kind` and adds a line to `KINDS`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from django.utils.formats import date_format, time_format
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from interventions.models import Message
    from scheduling.models import Appointment

KINDS = {
    "reminder": "interventions.messages.reminders.Reminder",
    "extra_reminder": "interventions.messages.reminders.ExtraReminder",
    "offer": "interventions.waitlist.messages.SlotOffered",
    "offer_gone": "interventions.waitlist.messages.SlotGone",
    "offer_booked": "interventions.waitlist.messages.SlotBooked",
}


@dataclass(frozen=True)
class Obstacle:
    """Why a message is not to go. One that may pass is looked at again, until it expires."""

    reason: StrOrPromise
    may_pass: bool = False
    # When it will have passed, if that is known.
    until: datetime | None = None


class Kind:
    """Death, opt-outs, consent, STOP and quiet hours are checked for every kind, by the sender."""

    label: StrOrPromise
    # The standard `text`, `neutral_text` and `subject`, and any other field of `MessageTemplate`.
    wording: Mapping[str, StrOrPromise]
    # Each blank that its wording may use, with a value for the preview.
    examples: Mapping[str, str] = {
        "given_name": "Alex",
        "clinic": "Riverside Clinic",
        "phone": "020 7946 0000",
        "day": "Thu 11 March",
        "time": "10:30",
        "when": "Thu 11 March, 10:30",
    }
    # Those that would tell a reader where the patient is being seen.
    telling_blanks: Sequence[str] = ("clinic",)
    # Whether replies of 1 and 2 confirm and cancel its visits.
    takes_answers = False

    def obstacles(self, messages: Sequence[Message], now: datetime) -> dict[int, Obstacle]:
        """By id, those that are no longer due. Asked just before sending.

        Each message's visits are in its `to_mention`, from which any may be taken out.
        """
        raise NotImplementedError

    def blanks(self, message: Message, visits: Sequence[Appointment]) -> dict[str, str]:
        """Called in the wording's language. `day` and `time` are those of the visits, if any."""
        return {
            "given_name": message.patient.given_name,
            "clinic": ", ".join(dict.fromkeys(v.clinic.name for v in visits))
            or message.clinic.name,
            "phone": message.clinic.phone,
            **when(visits),
        }

    def link(self, message: Message, visits: Sequence[Appointment]) -> str:
        """The `{link}`. It acts for the patient, so it is made only for a message that goes."""
        from interventions.self_service.links import link_for  # The models import this module.

        return link_for(message.patient, visits, message) if visits else ""


def when(visits: Sequence[Appointment]) -> dict[str, str]:
    """Of visits on one day, soonest first. `when` reads well with or without a time of day."""
    styles = ("D", "MONTH_DAY_FORMAT") if visits else ()
    day = " ".join(date_format(visits[0].day, style) for style in styles)
    times = (time_format(visit.local(visit.start)) for visit in visits if visit.start)
    time = ", ".join(dict.fromkeys(times))
    return {"day": day, "time": time, "when": f"{day}, {time}" if time else day}


def kind_named(name: str) -> Kind:
    kind: Kind = import_string(KINDS[name])()
    return kind


def kind_choices() -> list[tuple[str, StrOrPromise]]:
    return [(name, kind_named(name).label) for name in KINDS]


NO_LONGER_DUE = Obstacle(_("It was no longer due"))
