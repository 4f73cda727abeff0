"""Acts on a text from a patient where its meaning is certain, and gives the rest to staff."""

import unicodedata
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.messages import silences
from interventions.messages.kinds import kind_named
from interventions.messages.recipients import went_to_their_address
from interventions.models import Channel, FollowUp, Message, Reply, Silence
from interventions.models.channels import Medium
from interventions.models.self_service import Via
from interventions.self_service import answers
from scheduling import audit
from scheduling.models import Appointment
from scheduling.statuses import Status

Result = Reply.Result
LONGEST_TEXT = 1600
# Twilio acts on these too, CANCEL included, and still passes them on.
KEYWORDS = {
    **dict.fromkeys(
        ["STOP", "STOPALL", "UNSUBSCRIBE", "END", "QUIT", "REVOKE", "OPTOUT"], Result.STOPPED
    ),
    **dict.fromkeys(["START", "UNSTOP"], Result.STARTED),
    "CANCEL": Result.BARE_CANCEL,
    "1": Result.CONFIRMED,
    "2": Result.CANCEL,
}


@transaction.atomic
def take_reply(provider_id: str, number: str, text: str, opt_out_type: str = "") -> None:
    """`opt_out_type` is how a Messaging Service has understood keywords of its own."""
    list(Channel.objects.select_for_update().filter(medium=Medium.SMS))  # One reply at a time.
    if Reply.objects.filter(provider_id=provider_id).exists():
        return
    text = text.replace("\0", "")[:LONGEST_TEXT]
    result = KEYWORDS.get(_keyword(text), Result.WORDS)
    if opt_out_type == "STOP" and result != Result.BARE_CANCEL:
        result = Result.STOPPED
    if result in (Result.STOPPED, Result.BARE_CANCEL):
        silences.silence(number, Silence.Cause.STOP)
    elif result == Result.STARTED or opt_out_type == "START":
        silences.lift(number)

    answered = _could_answer(number)
    if result in (Result.CONFIRMED, Result.CANCEL):
        result = _answer(answered, result)
    heard = {"provider_id": provider_id, "address": number, "received_at": timezone.now()}
    if not answered:
        Reply.objects.create(**heard, text=text, result=result)
    # Each clinic sees it under its own patient, and learns nothing of any other.
    for message in {(m.patient.person_id, m.clinic_id): m for m in answered}.values():
        reply = message.replies.create(**heard, text=text, result=result)
        if result not in Reply.NEED_NOBODY:
            _ask_staff(message, reply, is_shared=_is_shared(answered))
    audit.record(
        audit.Action.ADDED,
        "Reply",
        by=answers.actor(Via.REPLY),
        patients=[message.patient_id for message in answered],
    )


def _keyword(text: str) -> str:
    """A phone may add a full stop, and a digit may be in any script."""
    word = unicodedata.normalize("NFKC", text).strip().rstrip(".!").strip().upper()
    return str(int(word)) if len(word) == 1 and word.isdecimal() else word


def _could_answer(number: str) -> list[Message]:
    """Oldest first: the last message to that number, and any other that is still of use."""
    sent = Message.objects.gone().filter(address=number).order_by("sent_at", "pk")
    sent = sent.select_related("patient", "clinic")
    if not (last := sent.last()):
        return []
    others = sent.filter(expires_at__gt=timezone.now()).exclude(pk=last.pk)
    return [*(each for each in others if _is_rival(each, last)), last]


def _is_rival(message: Message, last: Message) -> bool:
    if not _takes_answers(message):
        return True
    if message.patient.person_id == last.patient.person_id:
        return bool(_ahead(message))
    # Another patient may be answering without knowing that their visit has changed.
    return not all(map(answers.has_begun, message.visits.select_related("clinic")))


def _answer(answered: Sequence[Message], meant: Result) -> Result:
    if not answered or not _takes_answers(answered[-1]):
        return Result.WORDS
    if _is_shared(answered):
        return Result.SHARED
    *others, last = answered
    visits = _ahead(last)
    if not visits or not went_to_their_address(last):
        return Result.TOO_LATE
    is_which_of_several = meant == Result.CANCEL and last.visits.count() > 1
    if is_which_of_several or any(_awaits_an_answer(other, visits) for other in others):
        return Result.UNCLEAR
    answer = answers.confirm if meant == Result.CONFIRMED else answers.ask_to_cancel
    try:
        with transaction.atomic():
            for visit in visits:
                answer(visit, via=Via.REPLY)
    except answers.CannotAnswer:
        return Result.TOO_LATE
    return meant


def _ahead(message: Message) -> list[Appointment]:
    booked = message.visits.filter(status=Status.BOOKED).select_related("clinic", "patient")
    theirs = (visit for visit in booked if visit.patient.person_id == message.patient.person_id)
    return [visit for visit in theirs if not answers.has_begun(visit)]


def _awaits_an_answer(message: Message, besides: Sequence[Appointment]) -> bool:
    others = (visit for visit in _ahead(message) if visit not in besides)
    return not _takes_answers(message) or not all(map(answers.standing_answer, others))


def _takes_answers(message: Message) -> bool:
    return kind_named(message.kind).takes_answers


def _is_shared(answered: Sequence[Message]) -> bool:
    return len({message.patient.person_id for message in answered}) > 1


def _ask_staff(message: Message, reply: Reply, *, is_shared: bool) -> None:
    doubts = [Result(reply.result), *([Result.SHARED] if is_shared else [])]
    notes = [f"{doubt.label}." for doubt in dict.fromkeys(doubts) if doubt != Result.WORDS]
    said = _("From %(number)s: “%(text)s”") % {"number": reply.address, "text": reply.text}
    FollowUp.objects.create(
        kind=FollowUp.Kind.REPLY,
        patient=message.patient,
        clinic=message.clinic,
        asked_at=reply.received_at,
        via=Via.REPLY,
        details="\n".join([said, *notes]),
    )
