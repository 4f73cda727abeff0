"""All that a link may show."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils.formats import date_format, time_format
from django.utils.translation import get_language, override
from django.utils.translation import gettext as _

from interventions.messages.languages import locale_for
from interventions.models import Offer, PatientLink
from interventions.self_service import answers
from interventions.self_service.forms import HELP
from interventions.undone import is_undone
from interventions.waitlist.settling import booking_of
from scheduling.models import Appointment, Clinic
from scheduling.statuses import CALLED_OFF, Status


@dataclass(frozen=True)
class Slot:
    """A time and a place."""

    appointment: Appointment

    @property
    def day(self) -> str:
        # Translators: a date format, in the letters of Django's date filter.
        return date_format(self.appointment.day, _("l j F"))

    @property
    def time(self) -> str:
        start = self.appointment.start
        return self.on_the_clock(start) if start else ""

    def on_the_clock(self, moment: datetime) -> str:
        """As the message wrote it: 16:00 in Leeds, and 4 p.m. in Boston."""
        language = get_language().partition("-")[0]
        with override(locale_for(language, self.appointment.clinic.country)):
            return time_format(self.appointment.local(moment))

    @property
    def place(self) -> str:
        return "" if is_sensitive(self.appointment.clinic) else self.appointment.clinic.name


@dataclass(frozen=True)
class Visit(Slot):
    has_moved: bool = False

    @cached_property
    def state(self) -> str:
        """One of `called_off`, `past`, `unanswered`, or the answer that stands."""
        visit = self.appointment
        if visit.status in (*CALLED_OFF, Status.ENTERED_IN_ERROR):
            return "called_off"
        if visit.status != Status.BOOKED or answers.has_begun(visit):
            return "past"
        return answers.standing_answer(visit) or "unanswered"

    @property
    def is_expected(self) -> bool:
        return self.state in ("unanswered", "confirmed")

    @cached_property
    def may_answer(self) -> bool:
        return self.state not in ("called_off", "past") and not answers.is_settled(self.appointment)

    @cached_property
    def help(self) -> list[str]:
        return [
            str(HELP[each.kind]) for each in answers.help_asked(self.appointment).order_by("pk")
        ]


def visits_of(link: PatientLink) -> list[Visit]:
    """As they are now. One that the source has given to somebody else is left out."""
    named = list(link.visits.all())
    if link.offer and link.offer.state == Offer.State.BOOKED:
        named += filter(None, [booking_of(link.offer)])
    found = {}
    for visit in named:
        latest = answers.latest_slot(visit)
        if latest.patient.person_id == link.patient.person_id and not is_undone(latest):
            found[latest.pk] = Visit(latest, has_moved=latest != visit)
    return sorted(found.values(), key=lambda visit: visit.appointment.order)


def is_sensitive(clinic: Clinic) -> bool:
    return not hasattr(clinic, "rules") or clinic.rules.is_sensitive
