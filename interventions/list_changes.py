"""Staff put a patient on a call list, or take them off, and say why."""

from django.contrib.auth.models import AbstractBaseUser
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.eligibility import exclusions
from interventions.models import ListChange, Team, WorkItem
from interventions.models.list_changes import LONGEST_REASON
from interventions.queues import Queue, Reason
from interventions.worklists import entry_for
from scheduling import audit
from scheduling.models import Appointment, EngagementEvent

Kind, State = ListChange.Kind, WorkItem.State


class CannotChange(Exception):
    """The message is for the member of staff."""


@transaction.atomic
def add_to_list(visit: Appointment, reason: str, *, by: AbstractBaseUser) -> WorkItem:
    """Overrules waiting times and the clinic's exclusions, but never the patient's own wishes."""
    # The lock is the one that publishing takes, so the list can't be replaced meanwhile.
    team = Team.objects.select_for_update(no_key=True, of=["self"]).get(rules__clinic=visit.clinic)
    if team.is_shadow:
        raise CannotChange(f"{Reason.SHADOW.label}.")
    if not (run := team.runs.latest_list()):
        raise CannotChange(_("This team has no list yet."))

    person = visit.patient.survivor or visit.patient
    item = team.items.unfinished().filter(patient=person).first() or team.items.create(
        patient=person, run=run, queue=Queue.OUTREACH, state=State.OPEN
    )
    WorkItem.objects.filter(pk=item.pk).update(run=run)
    made_at = _change(visit, Kind.ADDED, reason, by, item).made_at
    if why_not := exclusions([visit.pk], team, timezone.now())["exclusion"].item():
        raise CannotChange(f"{Reason(why_not).label}.")
    EngagementEvent.objects.get_or_create(
        appointment=visit,
        kind=EngagementEvent.Kind.LISTED,
        defaults={"patient": visit.patient, "occurred_at": made_at, "known_from": made_at},
    )
    return item


@transaction.atomic
def remove_from_list(item: WorkItem, reason: str, *, by: AbstractBaseUser) -> None:
    """Later nights leave these visits off too. The patient's other visits can still be listed."""
    item = WorkItem.objects.select_for_update(no_key=True).get(pk=item.pk)
    if item.state not in (State.OPEN, State.CLAIMED):
        raise CannotChange(_("This patient is no longer waiting for a call."))
    if item.caller and item.caller != by:
        raise CannotChange(_("%s is calling this patient now.") % item.caller)
    for visit in entry_for(item).to_call_about:
        _change(visit.appointment, Kind.REMOVED, reason, by, item)
    WorkItem.objects.filter(pk=item.pk).set_down(State.REMOVED)


@transaction.atomic
def settle_miss(visit: Appointment, reason: str, *, by: AbstractBaseUser) -> None:
    """Takes a missed visit off the list to rebook."""
    _change(visit, Kind.SETTLED, reason, by)


def _change(
    visit: Appointment, kind: str, reason: str, by: AbstractBaseUser, item: WorkItem | None = None
) -> ListChange:
    if not 0 < len(reason := reason.replace("\0", "").strip()) <= LONGEST_REASON:
        raise CannotChange(_("Give a reason, in up to %d characters.") % LONGEST_REASON)
    Appointment.objects.select_for_update(no_key=True).get(pk=visit.pk)
    now = timezone.now()
    visit.list_changes.filter(replaced_at=None).update(replaced_at=now)
    change = visit.list_changes.create(
        item=item, kind=kind, reason=reason, made_at=now, made_by_id=by.pk
    )
    audit.record(
        audit.Action.CHANGED,
        str(change),
        by=by.get_username(),
        patients=[visit.patient_id],
        subject=change,
    )
    return change
