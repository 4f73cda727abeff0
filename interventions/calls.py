"""Records how a call went, and undoes that."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.contrib.auth.models import AbstractBaseUser
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.answers import act_on_answer, lock_person
from interventions.claims import CLAIM_LASTS, CannotCall
from interventions.models import Barrier, FollowUp, Intervention, OwnAnswer, WorkItem
from interventions.phones import numbers_of
from interventions.webhooks.events import restate_request, withdraw_answer
from interventions.worklists import visits_of
from scheduling import audit
from scheduling.contact import opt_out
from scheduling.models import Appointment, Clinic, EngagementEvent, OpenSlot, OptOut, Patient

RETRY_AFTER = timedelta(hours=2)
UNDO_WITHIN = timedelta(hours=1)
State, Result = WorkItem.State, Intervention.Result
UNANSWERED = (Result.NO_ANSWER, Result.VOICEMAIL)


class AlreadyRecorded(Exception):
    """The same form was sent again, as a double click does."""


@dataclass(frozen=True)
class Call:
    result: str
    answers: Mapping[Appointment, str] = field(default_factory=dict)
    # The time chosen for a visit that is to be moved.
    new_slots: Mapping[Appointment, OpenSlot] = field(default_factory=dict, kw_only=True)
    # The help given for each kind of barrier.
    barriers: Mapping[str, str] = field(default_factory=dict)
    phone: str = ""
    call_back_at: datetime | None = None
    note: str = ""
    is_inbound: bool = False
    do_not_call_again: bool = False
    key: UUID = field(default_factory=uuid4)


def record_call(item: WorkItem, call: Call, *, by: AbstractBaseUser) -> Intervention:
    """A call that outlasted its claim is still recorded, unless someone else has taken over."""
    if item.state == State.REPLAY:
        raise CannotCall(_("This list is a replay, so nobody on it is called."))
    with _keeping_opt_out(item.patient, call, by):
        return _record_attempt(item, call, by)


def record_unlisted_call(
    patient: Patient, clinics: Collection[Clinic], call: Call, *, by: AbstractBaseUser
) -> Intervention:
    """For a patient who is on no list."""
    with _keeping_opt_out(patient, call, by), transaction.atomic():
        return _record(patient, clinics, call, by)


def undoable_call(by: AbstractBaseUser) -> Intervention | None:
    """The caller's latest call, while it is recent."""
    recent = Intervention.objects.filter(made_by=by.pk, made_at__gt=timezone.now() - UNDO_WITHIN)
    latest = recent.visible_to(by).select_related("patient").last()
    return None if not latest or latest.undone_at else latest


@transaction.atomic
def undo_call(call: Intervention, *, by: AbstractBaseUser) -> None:
    """Takes back all that the call set going, and puts the patient back on their list."""
    item = WorkItem.objects.select_for_update(no_key=True).filter(pk=call.item_id or 0).first()
    records = lock_person(call.patient).records()
    if call != undoable_call(by):
        raise CannotCall(_("Only your own last call can be undone, within an hour."))
    if Intervention.objects.standing().filter(patient__in=records).last() != call:
        raise CannotCall(_("There has been another call with this patient since."))
    about = call.answers.values("appointment")
    if OwnAnswer.objects.filter(appointment__in=about, made_at__gt=call.made_at).exists():
        raise CannotCall(_("The patient has answered for themselves since."))
    if call.follow_ups.exclude(closed_at=None).exists():
        raise CannotCall(_("Someone has already acted on this call."))

    now = timezone.now()
    Intervention.objects.filter(pk=call.pk).update(undone_at=now)
    call.follow_ups.all().delete()
    for answer in call.answers.all():
        withdraw_answer(answer.appointment, call)
    overruled = FollowUp.objects.filter(patient__in=records, closed_at=call.made_at)
    for request in overruled:
        restate_request(request, stands=True)
    overruled.update(closed_as="", closed_at=None, closed_by=None)
    EngagementEvent.objects.filter(
        patient__in=records, kind=EngagementEvent.Kind.CONFIRMED, known_from=call.made_at
    ).delete()
    OptOut.objects.filter(patient__in=records, known_from=call.made_at, known_until=None).update(
        known_until=now, lifted_by=by.get_username()
    )
    if item:
        _reopen(item)
    audit.record(
        audit.Action.DELETED, "Call", by=by.get_username(), patients=[call.patient_id], subject=call
    )


@contextmanager
def _keeping_opt_out(patient: Patient, call: Call, by: AbstractBaseUser) -> Iterator[None]:
    """A wish not to be called again stands even if the rest of the call is refused."""
    try:
        yield
    except CannotCall:
        if call.do_not_call_again:
            opt_out(patient, by=by.get_username())
        raise


@transaction.atomic
def _record_attempt(item: WorkItem, call: Call, by: AbstractBaseUser) -> Intervention:
    item = WorkItem.objects.select_for_update(no_key=True).get(pk=item.pk)
    _refuse_repeat(call)
    if item.state == State.DONE:
        raise CannotCall(_("Another result for this patient has been recorded meanwhile."))
    if item.caller and item.caller != by:
        raise CannotCall(_("%s is calling this patient now.") % item.caller)

    clinics = {visit.appointment.clinic for visit in visits_of(item)}
    held_until = item.claimed_until if item.claimed_by == by else None
    started_at = held_until - CLAIM_LASTS if held_until else None
    intervention = _record(item.patient, clinics, call, by, item, started_at)

    retry_at = None if call.do_not_call_again else _next_attempt(item, intervention)
    this_item = WorkItem.objects.filter(pk=item.pk)
    this_item.update(attempts=item.attempts + 1, retry_at=retry_at)
    if not retry_at:
        this_item.set_down(State.DONE)
    elif item.state in (State.OPEN, State.CLAIMED):
        this_item.set_down(State.OPEN)
    return intervention


def _record(
    patient: Patient,
    clinics: Collection[Clinic],
    call: Call,
    by: AbstractBaseUser,
    item: WorkItem | None = None,
    started_at: datetime | None = None,
) -> Intervention:
    lock_person(patient)
    _refuse_repeat(call)
    intervention = Intervention.objects.create(
        key=call.key,
        patient=patient,
        item=item,
        is_inbound=call.is_inbound,
        result=call.result,
        phone=call.phone,
        call_back_at=call.call_back_at,
        note=call.note,
        started_at=started_at,
        made_at=timezone.now(),
        made_by_id=by.pk,
    )
    about = sorted({*clinics, *(visit.clinic for visit in call.answers)}, key=lambda c: c.pk)
    intervention.clinics.add(*about)
    for appointment, kind in call.answers.items():
        intervention.answers.create(appointment=appointment, kind=kind)
        act_on_answer(appointment, kind, intervention, new_slot=call.new_slots.get(appointment))
    soonest = min(call.answers, key=lambda visit: visit.day, default=None)
    for kind, help in call.barriers.items():
        intervention.barriers.create(kind=kind, help=help)
        if help == Barrier.Help.PROMISED:
            intervention.follow_ups.create(
                kind=kind,
                patient=patient,
                clinic=soonest.clinic if soonest else about[0],
                asked_at=intervention.made_at,
            )
    if call.do_not_call_again:
        opt_out(patient, by=by.get_username(), at=intervention.made_at)
    audit.record(
        audit.Action.ADDED,
        "Call",
        by=by.get_username(),
        patients=[patient.pk],
        subject=intervention,
    )
    return intervention


def _next_attempt(item: WorkItem, call: Intervention) -> datetime | None:
    """When to try again after this call, if ever."""
    if call.result == Result.WRONG_NUMBER:
        has_another = any(not number.is_wrong for number in numbers_of(item.patient))
        return call.made_at if has_another and call.phone else None
    if call.result in UNANSWERED:
        unanswered = item.interventions.standing().filter(result__in=UNANSWERED).count()
        return call.made_at + RETRY_AFTER if unanswered < item.team.most_attempts else None
    return call.call_back_at


def _reopen(item: WorkItem) -> None:
    before = item.interventions.standing().last()
    this_item = WorkItem.objects.filter(pk=item.pk)
    this_item.update(attempts=item.attempts - 1, retry_at=before and _next_attempt(item, before))
    if item.state == State.DONE:
        is_current = item.run == item.team.runs.latest_list()
        waits_already = item.team.items.unfinished().filter(patient=item.patient).exists()
        this_item.set_down(State.OPEN if is_current and not waits_already else State.EXPIRED)


def _refuse_repeat(call: Call) -> None:
    if not (saved := Intervention.objects.filter(key=call.key).first()):
        return
    if saved.undone_at:
        raise CannotCall(_("The call saved from this page was undone. Open the patient again."))
    if _says_the_same(saved, call):
        raise AlreadyRecorded
    # The back button brings the form back with its old key.
    raise CannotCall(
        _("This call is saved already, with other details. Undo it if you need to change them.")
    )


def _says_the_same(saved: Intervention, call: Call) -> bool:
    opted_out = OptOut.objects.filter(patient=saved.patient_id, known_from=saved.made_at)
    chosen = saved.follow_ups.exclude(new_start=None).values_list("appointment", "new_slot_id")
    return (
        (saved.result, saved.call_back_at, saved.note)
        == (call.result, call.call_back_at, call.note)
        and {answer.appointment: answer.kind for answer in saved.answers.all()} == call.answers
        and dict(saved.barriers.values_list("kind", "help")) == call.barriers
        and dict(chosen) == {visit.pk: slot.external_id for visit, slot in call.new_slots.items()}
        and opted_out.exists() == call.do_not_call_again
    )
