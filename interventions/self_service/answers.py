"""A patient's own answers. Each does what the same answer to a caller would, but is no call.

`via` is a `Via`. Saying the same thing twice changes nothing, and returns False.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.answers import act_on_answer, lock_person
from interventions.models import Answer, FollowUp, FreedSlot
from interventions.models.self_service import Via
from interventions.self_service.forms import HELP
from scheduling import audit
from scheduling.clock import local_date
from scheduling.models import Appointment, DiaryChange, EngagementEvent
from scheduling.statuses import Status

# A link has no login, so what it can pile up for staff is limited.
MOST_ANSWERS, LONGEST_DETAILS = 10, 1000


class CannotAnswer(Exception):
    """Its text is fit to show to the patient."""


def confirm(visit: Appointment, *, via: str) -> bool:
    return _answer(visit, Answer.Kind.CONFIRMED, via)


def ask_to_cancel(visit: Appointment, *, via: str) -> bool:
    return _answer(visit, Answer.Kind.CANCEL, via)


def ask_to_move(visit: Appointment, *, via: str, wishes: str = "") -> bool:
    return _answer(visit, Answer.Kind.MOVE, via, wishes)


@transaction.atomic
def ask_for_help(visit: Appointment, kinds: Collection[str], details: str = "") -> None:
    """`kinds` are of `FollowUp.Kind`. Help that is already on its way is not asked for again."""
    visit = _still_ahead(visit)
    asked = {each.kind: each for each in help_asked(visit)}
    for kind in kinds:
        request = asked.get(kind) or FollowUp(
            kind=kind,
            patient=visit.patient,
            clinic=visit.clinic,
            asked_at=timezone.now(),
            via=Via.LINK,
        )
        line = f"{visit.when}: {details}" if details else visit.when
        if line not in request.details and len(request.details) < LONGEST_DETAILS:
            request.details = f"{request.details}\n{line}".strip()
            request.save()
            _log("Request for help", request, visit, Via.LINK)


def help_asked(visit: Appointment) -> QuerySet[FollowUp]:
    theirs = FollowUp.objects.filter(patient__in=visit.patient.records(), clinic=visit.clinic_id)
    return theirs.filter(closed_at=None, via=Via.LINK, kind__in=HELP)


def latest_slot(visit: Appointment) -> Appointment:
    """Where its moves have led, under its own id or a new one."""
    seen = {visit.pk}
    while later := (
        Appointment.objects.filter(
            Q(external_id=visit.external_id)
            | Q(rescheduled_from__gt="", rescheduled_from=visit.external_id),
            source=visit.source_id,
            is_current=True,
        )
        .exclude(Q(pk__in=seen) | Q(status=Status.ENTERED_IN_ERROR))
        .last()
    ):
        seen.add(later.pk)
        visit = later
    return visit


def standing_request(visit: Appointment) -> FollowUp | None:
    return visit.follow_ups.exclude(closed_as=FollowUp.Closure.DROPPED).order_by("pk").last()


def standing_answer(visit: Appointment) -> str:
    """An `Answer.Kind`, or blank."""
    if request := standing_request(visit):
        return request.kind
    is_confirmed = visit.events.filter(kind=EngagementEvent.Kind.CONFIRMED).exists()
    return Answer.Kind.CONFIRMED if is_confirmed else ""


def has_begun(visit: Appointment) -> bool:
    now = timezone.now()
    return visit.start <= now if visit.start else visit.day < local_date(now, visit.clinic.timezone)


def is_settled(visit: Appointment) -> bool:
    """Whether a request has been acted on, so that only staff can take it back."""
    given_away = FreedSlot.State.TAKEN, FreedSlot.State.REFILLED
    return (
        visit.follow_ups.filter(closed_as=FollowUp.Closure.DONE).exists()
        or FreedSlot.objects.filter(appointment=visit, state__in=given_away).exists()
    )


def actor(via: str) -> str:
    return f"patient ({via})"


@transaction.atomic
def _answer(visit: Appointment, kind: str, via: str, details: str = "") -> bool:
    visit = _still_ahead(visit)
    if standing_answer(visit) == kind:
        return False
    # Held, so that a change of mind and a waiting patient's acceptance can't both win.
    FreedSlot.objects.select_for_update(no_key=True).filter(appointment=visit).first()
    if is_settled(visit):
        raise CannotAnswer(_("The clinic has already acted on your request. Please ring them."))
    if visit.own_answers.count() >= MOST_ANSWERS:
        raise CannotAnswer(_("Please ring the clinic about this appointment."))
    answer = visit.own_answers.create(kind=kind, via=via, made_at=timezone.now())
    act_on_answer(visit, kind, answer, details)
    # They need no call now, so their place on today's list can go to the next patient.
    DiaryChange.objects.create(appointment=visit, batch_id=visit.batch_id)
    chores.routing.nudge()
    _log("Answer", answer, visit, via)
    return True


def _still_ahead(visit: Appointment) -> Appointment:
    """Locks its patient, and reads it afresh."""
    person = lock_person(visit.patient)
    visit = Appointment.objects.select_related("clinic", "patient").get(pk=visit.pk)
    is_theirs = visit.patient.person_id == person.pk
    if not is_theirs or person.records().filter(deceased=True).exists():
        raise CannotAnswer(_("Please ring the clinic about this appointment."))
    if visit.status != Status.BOOKED or has_begun(visit) or latest_slot(visit) != visit:
        raise CannotAnswer(_("This appointment has changed or passed, so nothing was sent."))
    return visit


def _log(what: str, subject: Model, visit: Appointment, via: str) -> None:
    audit.record(
        audit.Action.ADDED, what, by=actor(via), patients=[visit.patient_id], subject=subject
    )
