"""Empties the outbox. A message is claimed in the database first, so none can go twice."""

import logging
import time
from collections import defaultdict
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.chores import ROUND_SECONDS
from interventions.messages import channels
from interventions.messages.drafting import EXPIRED, Draft, review, unsubscribe_url
from interventions.messages.email import send_email
from interventions.messages.kinds import Obstacle
from interventions.messages.outbox import forget_old
from interventions.messages.planning import plan_reminders
from interventions.messages.results import Result, State, record
from interventions.messages.sms import send_text
from interventions.messages.wording import Words
from interventions.models import Message
from interventions.models.channels import Medium
from interventions.schedule import a_file_is_loading
from interventions.self_service.links import forget_expired_links
from interventions.teams import adopt_new_clinics
from interventions.undone import follow_up_wrong_reminders
from scheduling.bulk import Among

logger = logging.getLogger(__name__)
AT_A_TIME = 200
LOOK_AGAIN_AFTER = timedelta(minutes=15)
CLAIM_LASTS = timedelta(minutes=5)
# So that a message which the provider will never take holds up no other.
LET_OTHERS_FIRST = timedelta(seconds=30)
CUT_SHORT = _("The sender stopped before it had an answer")
FAULT = Obstacle(_("It could not be prepared. The server's log says where"), may_pass=True)


def send_messages() -> None:
    """One round. The next tick carries on."""
    forget_old()
    forget_expired_links()
    _give_up_on_dead_senders()
    # The rest of a file may cancel what its first part booked.
    if a_file_is_loading(timezone.now()):
        return
    adopt_new_clinics()
    follow_up_wrong_reminders(timezone.now())
    plan_reminders()
    deadline = time.monotonic() + ROUND_SECONDS
    while time.monotonic() < deadline and (due := Message.objects.due()).exists():
        for draft in _settle(due.order_by("expires_at", "pk")[:AT_A_TIME]):
            if time.monotonic() >= deadline:
                return
            # Much can have changed while those before it were being sent.
            for fresh in _settle(due.filter(pk=draft.message.pk)):
                _send(fresh)


def _settle(some: QuerySet[Message]) -> list[Draft]:
    """Deals with those that need no provider, and returns the others."""
    held, drafts = defaultdict(list), []
    for message, verdict in review(some):
        if isinstance(verdict, Draft):
            drafts.append(verdict)
        else:
            held[verdict].append(message.pk)
    for obstacle, ids in held.items():
        _hold(ids, obstacle)
    if previews := [(draft, draft.for_the_record()) for draft in drafts if draft.is_preview]:
        with transaction.atomic():
            for draft, words in previews:
                _claim(draft, words, State.PREVIEWED)
    return [draft for draft in drafts if not draft.is_preview]


def _hold(ids: list[int], obstacle: Obstacle) -> None:
    these = Message.objects.waiting().filter(Among("pk", ids))
    if obstacle == EXPIRED:
        # Whatever held it back says more.
        these.exclude(reason="").update(state=State.SKIPPED)
    if not obstacle.may_pass:
        these.update(state=State.SKIPPED, reason=str(obstacle.reason))
        return
    again = obstacle.until or timezone.now() + LOOK_AGAIN_AFTER
    these.update(due_at=again, reason=str(obstacle.reason)[:200])
    these.filter(due_at__gt=F("expires_at")).update(due_at=F("expires_at"))


def _send(draft: Draft) -> None:
    message, channel = draft.message, draft.route.channel
    try:
        with transaction.atomic(durable=True):
            if not _claim(draft, draft.for_the_record(), State.SENDING):
                return
            words = draft.for_the_patient()
    except Exception:
        logger.exception("Message %s could not be prepared.", message.pk)
        _hold([message.pk], FAULT)
        return
    result = _hand_over(draft, words)
    with transaction.atomic():
        if not result.is_setback:
            channels.mark_well(channel)
        elif (until := channels.rest(channel, result)) and result.state == State.WAITING:
            claimed = Message.objects.filter(pk=message.pk, state=State.SENDING)
            claimed.put_back(due_at=until + LET_OTHERS_FIRST, reason=str(result.reason))
            return
        record(message.pk, result)


def _claim(draft: Draft, words: Words, state: State) -> bool:
    message = draft.message
    is_ours = (
        Message.objects.waiting()
        .filter(pk=message.pk)
        .update(
            state=state,
            reason="",
            medium=draft.route.channel.medium,
            address=draft.route.address,
            subject=words.subject,
            text=words.text,
            sent_at=timezone.now(),
        )
    )
    if is_ours:
        # A visit that was left out can then get a message of its own.
        message.mentions.exclude(appointment__in=message.to_mention).delete()
    return bool(is_ours)


def _hand_over(draft: Draft, words: Words) -> Result:
    if draft.route.channel.medium == Medium.EMAIL:
        return send_email(draft.route.address, words, unsubscribe_url(draft.message))
    # A callback can beat the answer that gives Twilio's id, so its address holds ours.
    report_to = settings.PUBLIC_URL + reverse("twilio_status", args=[draft.message.token])
    return send_text(draft.route.channel, draft.route.address, words.text, report_to)


def _give_up_on_dead_senders() -> None:
    stale = Message.objects.filter(state=State.SENDING, sent_at__lt=timezone.now() - CLAIM_LASTS)
    for pk in stale.values_list("pk", flat=True):
        record(pk, Result(State.UNKNOWN, CUT_SHORT))
