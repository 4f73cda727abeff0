"""Empties the outbox. Each endpoint has a thread to itself, so a slow one holds up no other."""

import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from interventions.chores import ROUND_SECONDS
from interventions.models import WebhookDelivery, WebhookEndpoint
from interventions.webhooks.attempts import attempt
from interventions.webhooks.outbox import forget_old

logger = logging.getLogger(__name__)
CLAIM_LASTS = timedelta(minutes=3)
MOST_AT_ONCE = 16
LOOK_AGAIN_SECONDS = 0.5
# These are about the endpoint and not the message, so its other messages can wait a round.
STRUGGLING = (None, 429, 502, 503, 504)


def send_due() -> None:
    forget_old()
    deadline = time.monotonic() + ROUND_SECONDS
    busy: dict[int, Future[bool]] = {}
    resting: set[int] = set()
    with ThreadPoolExecutor(MOST_AT_ONCE, "webhooks") as pool:
        while time.monotonic() < deadline:
            due = WebhookDelivery.objects.due().exclude(endpoint__in=[*busy, *resting])
            for pk in due.values_list("endpoint", flat=True).distinct():
                busy[pk] = pool.submit(_serve_on_a_thread, pk, deadline)
            if not busy:
                return
            wait(busy.values(), LOOK_AGAIN_SECONDS, FIRST_COMPLETED)
            for pk in [pk for pk, work in busy.items() if work.done()]:
                if not busy.pop(pk).result():
                    resting.add(pk)


def serve(endpoint_id: int, deadline: float) -> bool:
    """Sends an endpoint what is due, oldest first. False if it should be left for this round."""
    now, this = timezone.now(), WebhookEndpoint.objects.filter(pk=endpoint_id)
    is_free = Q(claimed_until=None) | Q(claimed_until__lte=now)
    if not this.filter(is_free).update(claimed_until=now + CLAIM_LASTS):
        return False
    due = WebhookDelivery.objects.due().filter(endpoint=endpoint_id).order_by("pk")
    try:
        while time.monotonic() < deadline and (delivery := due.first()):
            if (made := attempt(delivery)) and made.status in STRUGGLING:
                return False
        return True
    finally:
        this.filter(claimed_until=now + CLAIM_LASTS).update(claimed_until=None)


def _serve_on_a_thread(endpoint_id: int, deadline: float) -> bool:
    try:
        return serve(endpoint_id, deadline)
    except Exception:
        logger.exception("Webhook %s could not be served.", endpoint_id)
        return False
    finally:
        connection.close()
