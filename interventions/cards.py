"""All that a member of staff may see about one patient, for a call."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from interventions.eligibility import contact_stop
from interventions.models import (
    ClinicRules,
    FollowUp,
    Intervention,
    ListChange,
    Message,
    Team,
    WaitlistEntry,
    WorkItem,
)
from interventions.phones import Number, numbers_of
from interventions.queues import Reason
from interventions.scripts import fill
from interventions.strip import Tile, tiles_for
from interventions.worklists import Entry, entry_for
from risk.reasons import Explanation, explain
from scheduling.clock import local_date
from scheduling.models import Appointment, Clinic, Patient
from scheduling.statuses import ABSENT, Status

RECENT_VISITS = 10
RECENT_MESSAGES = 6


@dataclass(frozen=True)
class Card:
    patient: Patient
    user: Any
    # Their place on a list, if that is what the call is about.
    entry: Entry | None = None
    # The id of the clinic that the call is about, where that is known some other way.
    about: int | None = None

    @cached_property
    def records(self) -> list[Patient]:
        return list(self.patient.records())

    @cached_property
    def numbers(self) -> list[Number]:
        return numbers_of(self.patient)

    @cached_property
    def stop(self) -> Reason | None:
        """Why they must not be rung at all."""
        return contact_stop(self.patient, timezone.now())

    @property
    def may_be_rung(self) -> bool:
        return not self.stop and not (self.entry and self.entry.item.state == WorkItem.State.REPLAY)

    @property
    def age(self) -> int | None:
        if not (born := self.patient.birth_date) or self.stop == Reason.DECEASED:
            return None
        today = self.today
        return today.year - born.year - ((today.month, today.day) < (born.month, born.day))

    @property
    def languages(self) -> list[str]:
        return sorted({record.language for record in self.records} - {""})

    @property
    def carers(self) -> list[str]:
        return sorted({record.carer_name for record in self.records} - {""})

    @property
    def needs_interpreter(self) -> bool:
        return any(record.interpreter for record in self.records)

    @cached_property
    def clinic(self) -> Clinic:
        """The one that the call is most likely about."""
        if self.entry:
            return (self.entry.to_call_about or self.entry.visits)[0].appointment.clinic
        booked = self._visits.filter(day__gte=timezone.localdate(), status=Status.BOOKED)
        visit = (
            (self._visits.filter(clinic=self.about).first() if self.about else None)
            or booked.order_by("day").first()
            or self._visits.latest("day")
        )
        return visit.clinic

    @cached_property
    def miss(self) -> Appointment | None:
        """The one that a call to rebook is about."""
        missed = self._visits.filter(clinic=self.about, status__in=ABSENT)
        return missed.order_by("day", "start").last() if self.about else None

    @cached_property
    def today(self) -> date:
        return local_date(timezone.now(), self.clinic.timezone)

    @cached_property
    def upcoming(self) -> list[Appointment]:
        booked = self._visits.filter(status=Status.BOOKED, day__gte=self.today)
        if self.entry:
            booked = booked.filter(clinic__rules__team=self.entry.item.team)
        booked = booked.select_related("provider", "visit_type")
        return sorted(booked.prefetch_related("events"), key=lambda visit: visit.order)

    @cached_property
    def recent(self) -> list[Tile]:
        """Oldest first, so that the strip reads as time does."""
        is_replay = self.entry and self.entry.item.run.is_replay
        before = self.entry.item.run.date if self.entry and is_replay else self.today
        past = self._visits.filter(day__lte=before).exclude(status=Status.ENTERED_IN_ERROR)
        past = (
            past.exclude(day=before)
            if is_replay
            else past.exclude(day=before, status=Status.BOOKED)
        )
        return tiles_for(list(past.order_by("-day", "-start")[:RECENT_VISITS])[::-1])

    @cached_property
    def explanation(self) -> Explanation | None:
        score = self.entry.lead.score if self.entry else None
        return explain([score])[score.pk] if score else None

    @cached_property
    def calls(self) -> list[Intervention]:
        calls = Intervention.objects.visible_to(self.user).filter(patient__in=self.records)
        calls = calls.select_related("made_by").reverse()
        return list(calls.prefetch_related("answers__appointment", "barriers"))

    @cached_property
    def follow_ups(self) -> list[FollowUp]:
        theirs = FollowUp.objects.visible_to(self.user).filter(patient__in=self.records)
        return list(theirs.open().select_related("appointment__clinic"))

    @cached_property
    def messages(self) -> list[Message]:
        theirs = Message.objects.visible_to(self.user).filter(patient__in=self.records)
        return list(theirs.order_by("-pk").prefetch_related("replies")[:RECENT_MESSAGES])

    @cached_property
    def waitlist(self) -> list[WaitlistEntry]:
        waiting = WaitlistEntry.objects.visible_to(self.user).waiting()
        return list(waiting.filter(patient__in=self.records).select_related("clinic"))

    @cached_property
    def list_changes(self) -> list[ListChange]:
        changes = ListChange.objects.filter(appointment__in=self._visits)
        return list(changes.select_related("made_by", "appointment__clinic").reverse())

    @cached_property
    def waiting_on(self) -> list[Entry]:
        """The lists on which they still wait for a call."""
        items = WorkItem.objects.visible_to(self.user).unfinished().filter(patient__in=self.records)
        entries = map(entry_for, items.select_related("run__team"))
        return [entry for entry in entries if entry.to_call_about]

    @cached_property
    def listable(self) -> list[Appointment]:
        """Upcoming visits that are on no list, at clinics whose list this user works."""
        listed = {visit.appointment for entry in self.waiting_on for visit in entry.to_call_about}
        theirs = set(
            Clinic.objects.filter(rules__team__in=Team.objects.visible_to(self.user)).values_list(
                "pk", flat=True
            )
        )
        return [v for v in self.upcoming if v not in listed and v.clinic_id in theirs]

    @cached_property
    def scripts(self) -> list[str]:
        """For the call and for a voicemail."""
        listed = self.entry.to_call_about if self.entry else []
        visits = [each.appointment for each in listed if each.appointment.clinic == self.clinic]
        blanks = {
            "patient": str(self.patient),
            "caller": getattr(self.user, "first_name", "") or _("[your name]"),
            "clinic": self.clinic.name,
            "phone": self.clinic.phone or _("[your number]"),
            "when": str(get_text_list([_spoken(visit) for visit in visits], _("and"))),
        }
        rules = ClinicRules.objects.filter(clinic=self.clinic).first() or ClinicRules()
        return [fill(script, blanks) for script in rules.scripts()]

    @property
    def _visits(self) -> QuerySet[Appointment]:
        theirs = Appointment.objects.visible_to(self.user).filter(patient__in=self.records)
        return theirs.select_related("clinic")


def _spoken(visit: Appointment) -> str:
    day = date_format(visit.day, "l j F")
    if not visit.start:
        return day
    return _("%(day)s at %(time)s") % {"day": day, "time": visit.time}
