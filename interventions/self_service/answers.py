"""A patient's own answers. Each does what the same answer to a caller would, but is no call.

`via` is a `Via`. Saying the same thing twice changes nothing, and returns False.
"""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.answers import act_on_answer, lock_person
from interventions.models import Answer, FollowUp
from scheduling import audit
from scheduling.clock import local_date
from scheduling.models import Appointment, DiaryChange, EngagementEvent
from scheduling.statuses import Status


class CannotAnswer(Exception):
    """Its text is fit to show to the patient."""


def confirm(visit: Appointment, *, via: str) -> bool:
    return _answer(visit, Answer.Kind.CONFIRMED, via)


def ask_to_cancel(visit: Appointment, *, via: str) -> bool:
    return _answer(visit, Answer.Kind.CANCEL, via)


def ask_to_move(visit: Appointment, *, via: str, wishes: str = "") -> bool:
    return _answer(visit, Answer.Kind.MOVE, via, wishes)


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
    """Whether staff have acted on a request, so that only they can take it back."""
    return visit.follow_ups.filter(closed_as=FollowUp.Closure.DONE).exists()


def actor(via: str) -> str:
    return f"patient ({via})"


@transaction.atomic
def _answer(visit: Appointment, kind: str, via: str, details: str = "") -> bool:
    person = lock_person(visit.patient)
    visit = Appointment.objects.select_related("clinic", "patient").get(pk=visit.pk)
    is_theirs = visit.patient.person_id == person.pk
    if not is_theirs or person.records().filter(deceased=True).exists():
        raise CannotAnswer(_("Please ring the clinic about this appointment."))
    if visit.status != Status.BOOKED or has_begun(visit):
        raise CannotAnswer(_("This appointment has changed or passed, so nothing was sent."))
    if standing_answer(visit) == kind:
        return False
    if is_settled(visit):
        raise CannotAnswer(_("The clinic has already acted on your request. Please ring them."))
    answer = visit.own_answers.create(kind=kind, via=via, made_at=timezone.now())
    act_on_answer(visit, kind, answer, details)
    # They need no call now, so their place on today's list can go to the next patient.
    DiaryChange.objects.create(appointment=visit, batch_id=visit.batch_id)
    chores.routing.nudge()
    audit.record(
        audit.Action.ADDED, "Answer", by=actor(via), patients=[visit.patient_id], subject=answer
    )
    return True
