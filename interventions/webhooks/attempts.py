"""Tries one delivery, and records what came of it."""

import time
from datetime import timedelta
from http import HTTPStatus

from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook

from interventions.models import WebhookAttempt, WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import Event
from interventions.webhooks.targets import BadTarget, check_target
from interventions.webhooks.transport import NoAnswer, post
from scheduling import audit

# Ten attempts, over a little more than three days.
RETRY_AFTER = [
    *(timedelta(minutes=minutes) for minutes in (1, 5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]
State = WebhookDelivery.State


def attempt(delivery: WebhookDelivery) -> WebhookAttempt | None:
    """None if it turned out that there was nothing to send."""
    this = WebhookDelivery.objects.waiting().filter(pk=delivery.pk, tries=delivery.tries)
    if delivery.is_outdated:
        this.end_as(State.DROPPED)
        return None
    # The retry is booked first, so a crash from here on needs no cleaning up.
    waits = RETRY_AFTER[delivery.tries - delivery.tries_before_resend :]
    retry_at = timezone.now() + (waits or RETRY_AFTER)[0]
    if not this.update(tries=delivery.tries + 1, due_at=retry_at):
        return None
    made = _send(delivery)
    _record(made, is_last=not waits or delivery.event == Event.TEST)
    return made


def _send(delivery: WebhookDelivery) -> WebhookAttempt:
    made, started = WebhookAttempt(delivery=delivery, made_at=timezone.now()), time.monotonic()
    signatures = (
        Webhook(secret).sign(delivery.message_id, made.made_at, delivery.body)
        for secret in delivery.endpoint.signing_secrets()
    )
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Showup",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(made.made_at.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    try:
        made.status = post(check_target(delivery.endpoint.url), headers, delivery.body.encode())
    except (BadTarget, NoAnswer) as problem:
        made.problem = str(problem)[:500]
    made.milliseconds = round(1000 * (time.monotonic() - started))
    return made


@transaction.atomic
def _record(made: WebhookAttempt, is_last: bool) -> None:
    delivery, is_gone = made.delivery, made.status == HTTPStatus.GONE
    this = WebhookDelivery.objects.filter(pk=delivery.pk)
    if not this.select_for_update(no_key=True).exists():
        return  # Its patient was erased meanwhile.
    made.save()
    # If its address was corrected meanwhile, this says nothing about the endpoint.
    endpoint = WebhookEndpoint.objects.filter(pk=delivery.endpoint_id, url=delivery.endpoint.url)
    if made.succeeded:
        this.end_as(State.DELIVERED)
        endpoint.update(failing_since=None)
        return
    if is_last or is_gone:
        this.waiting().end_as(State.FAILED)
    if delivery.event != Event.TEST:
        endpoint.filter(failing_since=None).update(failing_since=made.made_at)
    if is_gone and endpoint.update(is_on=False, is_gone=True):
        what = f"Webhook switched off, because it answered 410: {delivery.endpoint}"
        audit.record(audit.Action.CHANGED, what, by="webhooks", subject=delivery.endpoint)
