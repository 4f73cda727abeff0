"""A past day's calls. They are written directly, because recording a call dates it now.

The diary was simulated first, so what patients say is made to fit what they went on to do.
"""

from collections import defaultdict
from datetime import datetime, time, timedelta
from random import Random
from typing import Any, cast
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from interventions.models import Answer, Barrier, FollowUp, Intervention, Run, WorkItem
from scheduling.models import Appointment, EngagementEvent
from scheduling.statuses import ABSENT, CALLED_OFF, ChangedBy, Status

Result, Kind = Intervention.Result, Answer.Kind
# When each round of attempts starts.
ROUNDS = (time(9), time(13, 15), time(16))
# How much of its list a team gets through. Some days it is short of staff.
SHARES_WORKED = (1, 1, 1, 0.9, 0.8, 0.4)
UNREACHED = {
    Result.NO_ANSWER: 55,
    Result.VOICEMAIL: 35,
    Result.CALL_BACK: 6,
    Result.WRONG_NUMBER: 4,
}
BARRIERS = {
    Barrier.Kind.TRANSPORT: (9, "The bus doesn't run early enough."),
    Barrier.Kind.COST: (4, "Worried about the charge."),
    Barrier.Kind.CHILDCARE: (4, "Has nobody to mind the children."),
    Barrier.Kind.ACCESS: (2, "Can't manage the stairs."),
}


@transaction.atomic
def work_through(run: Run, caller: User, chance: Random) -> None:
    waiting = list(_listed(run).items())
    waiting = waiting[: round(len(waiting) * chance.choice(SHARES_WORKED))]
    for starts in ROUNDS:
        clock, again = datetime.combine(run.date, starts, ZoneInfo(run.team.timezone)), []
        for item, listed in waiting:
            visits = [visit for visit in listed if not _was_called_off(visit, clock)]
            if visits or item.attempts:
                call = _call(item, visits or listed, clock, starts, caller, chance)
                clock = call.made_at + timedelta(seconds=chance.randint(5, 60))
                if call.result not in (Result.REACHED, Result.WRONG_NUMBER):
                    again.append((item, listed))
        waiting = again


def _listed(run: Run) -> dict[WorkItem, list[Appointment]]:
    """Highest risk first."""
    decisions = list(
        run.decisions.exclude(item=None).select_related("item__patient").order_by("-score__risk")
    )
    visits = (
        Appointment.objects.with_present_outcome()
        .annotate(changed_at=F("present__changed_at"), changed_by=F("present__changed_by"))
        .in_bulk([decision.appointment_id for decision in decisions])
    )
    listed = defaultdict(list)
    for decision in decisions:
        listed[cast(WorkItem, decision.item)].append(visits[decision.appointment_id])
    return listed


def _was_called_off(visit: Any, by: datetime) -> bool:
    return bool(visit.changed_at and visit.changed_at < by)


def _call(
    item: WorkItem,
    visits: list[Appointment],
    clock: datetime,
    round_starts: time,
    caller: User,
    chance: Random,
) -> Intervention:
    later = [starts for starts in ROUNDS if starts > round_starts]
    result = _result(visits, chance)
    if result == Result.CALL_BACK and not later:
        result = Result.VOICEMAIL
    seconds = chance.lognormvariate(5.4 if result == Result.REACHED else 4.1, 0.35)
    call = item.interventions.create(
        patient=item.patient,
        # Now and then the patient gets in first, having seen a missed call.
        is_inbound=result == Result.REACHED and item.attempts > 0 and chance.random() < 0.2,
        result=result,
        phone=item.patient.carer_phone or item.patient.phone,
        call_back_at=datetime.combine(clock, later[0], clock.tzinfo)
        if result == Result.CALL_BACK
        else None,
        started_at=clock,
        made_at=clock + timedelta(seconds=seconds),
        made_by=caller,
    )
    call.clinics.add(*{visit.clinic_id for visit in visits})
    if result == Result.REACHED:
        for visit in visits:
            _answer(call, visit, chance)
        _barrier(call, visits[0], chance)
    item.attempts += 1
    WorkItem.objects.filter(pk=item.pk).update(attempts=item.attempts, state=WorkItem.State.DONE)
    return call


def _result(visits: list[Appointment], chance: Random) -> str:
    """Those who will miss are harder to reach, as they are in life."""
    will_miss = any(visit.status in ABSENT for visit in visits)
    if chance.random() < (0.25 if will_miss else 0.55):
        return Result.REACHED
    return chance.choices(list(UNREACHED), list(UNREACHED.values()))[0]


def _answer(call: Intervention, visit: Any, chance: Random) -> None:
    kind = Kind.CONFIRMED
    if visit.status in CALLED_OFF and visit.changed_by == ChangedBy.PATIENT:
        kind = Kind.CANCEL if visit.status == Status.CANCELLED else Kind.MOVE
    elif visit.day > timezone.localdate() and chance.random() < 0.04:
        kind = chance.choice([Kind.CANCEL, Kind.MOVE])
    call.answers.create(appointment=visit, kind=kind)
    if kind == Kind.CONFIRMED:
        visit.events.create(
            patient_id=visit.patient_id,
            kind=EngagementEvent.Kind.CONFIRMED,
            occurred_at=call.made_at,
            known_from=call.made_at,
        )
    else:
        _follow_up(call, kind, visit, appointment=visit)


def _barrier(call: Intervention, visit: Appointment, chance: Random) -> None:
    if call.patient.interpreter and chance.random() < 0.5:
        kind, note = Barrier.Kind.INTERPRETER, f"Needs an interpreter for {call.patient.language}."
    elif chance.random() < 0.2:
        kind = chance.choices(list(BARRIERS), [weight for weight, _ in BARRIERS.values()])[0]
        note = BARRIERS[kind][1]
    else:
        return
    Intervention.objects.filter(pk=call.pk).update(note=note)
    help = chance.choice(Barrier.Help.values)
    call.barriers.create(kind=kind, help=help)
    if help == Barrier.Help.PROMISED:
        promise = _follow_up(call, kind, visit)
        if visit.day <= timezone.localdate() or chance.random() < 0.6:
            call.follow_ups.filter(pk=promise.pk).update(
                closed_as=FollowUp.Closure.DONE,
                closed_at=call.made_at + timedelta(minutes=chance.randint(20, 180)),
                closed_by=call.made_by,
            )


def _follow_up(call: Intervention, kind: str, visit: Appointment, **more: Any) -> FollowUp:
    return call.follow_ups.create(
        kind=kind,
        patient_id=call.patient_id,
        clinic_id=visit.clinic_id,
        asked_at=call.made_at,
        **more,
    )
