"""A pilot starts with an approval, stops enrolling, and ends after its last visit."""

from dataclasses import dataclass
from datetime import date

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import Enrolment, Pilot
from risk.models import PolicyChoice
from scheduling import audit


class CannotChangePilot(Exception):
    """The message is for the administrator."""


@dataclass(frozen=True)
class Approval:
    given_by: str
    given_on: date
    reference: str


@transaction.atomic
def start_pilot(pilot: Pilot, approval: Approval, *, by: str) -> None:
    lock_pilots()
    pilot.refresh_from_db()
    if obstacle := obstacle_to_starting(pilot):
        raise CannotChangePilot(obstacle)
    pilot.approved_by, pilot.approved_on = approval.given_by, approval.given_on
    pilot.approval_reference, pilot.policy = approval.reference, PolicyChoice.in_force().key
    pilot.started_at, pilot.started_by = timezone.now(), by
    _save(pilot, f"Pilot started, with approval {approval.reference}", by)


def obstacle_to_starting(pilot: Pilot) -> str | None:
    teams = list(pilot.teams.with_clinics())
    rival = Pilot.objects.running_at(timezone.now()).filter(teams__in=teams).first()
    if pilot.started_at:
        return _("This pilot has already started.")
    if not teams:
        return _("None of this pilot's teams has a clinic.")
    if rival:
        return _("A team can be in one pilot at a time, and “%s” has not ended.") % rival
    if shadow := next((team for team in teams if team.is_shadow), None):
        return _("%s is in shadow mode, so it calls nobody.") % shadow
    if _is_past_last_day(pilot):
        return _("The last day of enrolment has passed.")
    return None


@transaction.atomic
def stop_pilot(pilot: Pilot, reason: str, *, at_once: bool, by: str) -> None:
    """Closes enrolment. Stopping `at_once` also lets the controls be called from now."""
    lock_pilots()
    pilot.refresh_from_db()
    if not pilot.started_at or pilot.ended_at or (pilot.closed_at and not at_once):
        raise CannotChangePilot(_("This pilot is not enrolling."))
    now = timezone.now()
    pilot.closed_at, pilot.ended_at = pilot.closed_at or now, now if at_once else None
    pilot.stopped_by, pilot.stopped_because = by, reason
    _save(pilot, "Pilot ended early" if at_once else "Pilot's enrolment closed early", by)


def move_pilots_on() -> None:
    """Closes each pilot that has run its course, and ends it once its visits are over."""
    for pilot in Pilot.objects.running_at(timezone.now()):
        _move_on(pilot)


@transaction.atomic
def _move_on(pilot: Pilot) -> None:
    lock_pilots()
    pilot.refresh_from_db()
    is_full = pilot.planned_patients and pilot.participants.count() >= pilot.planned_patients
    if not pilot.closed_at and (is_full or _is_past_last_day(pilot)):
        pilot.closed_at = timezone.now()
        _save(pilot, "Pilot's enrolment closed as planned", "schedule")
    to_come = Enrolment.objects.filter(round__pilot=pilot, appointment__day__gte=_today(pilot))
    if pilot.closed_at and not pilot.ended_at and not to_come.exists():
        pilot.ended_at = timezone.now()
        _save(pilot, "Pilot ended after its last visit", "schedule")


def lock_pilots() -> None:
    """One lock for them all, so that no team or patient can join two at once."""
    Pilot.objects.select_for_update(no_key=True).order_by("pk").first()


def _today(pilot: Pilot) -> date:
    return min(team.today() for team in pilot.teams.all())


def _is_past_last_day(pilot: Pilot) -> bool:
    return _today(pilot) > pilot.last_day


def _save(pilot: Pilot, what: str, by: str) -> None:
    pilot.save()
    audit.record(audit.Action.CHANGED, what, by=by, subject=pilot)
