"""Messages are written in the transaction of what they tell of, and sent after it commits."""

import json
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.models import WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import Event
from scheduling import audit

KEPT_FOR = timedelta(days=30)
State = WebhookDelivery.State


class CannotSend(Exception):
    """The message is for an administrator."""


def enqueue(
    endpoint: WebhookEndpoint,
    event: Event,
    data: dict[str, Any],
    wait: timedelta = timedelta(0),
    **links: Any,
) -> WebhookDelivery:
    now = timezone.now()
    body = json.dumps({"type": event.value, "timestamp": now.isoformat(), "data": data})
    chores.webhooks.nudge()
    return endpoint.deliveries.create(
        event=event, body=body, created_at=now, due_at=now + wait, **links
    )


@transaction.atomic
def send_test(endpoint: WebhookEndpoint, *, by: str) -> WebhookDelivery:
    _require_on(endpoint)
    audit.record(audit.Action.CHANGED, f"Webhook tested: {endpoint}", by=by, subject=endpoint)
    return enqueue(endpoint, Event.TEST, {"source": endpoint.source.name})


@transaction.atomic
def resend(delivery: WebhookDelivery, *, by: str) -> None:
    """Under the same id, and with all its retries again."""
    delivery = WebhookDelivery.objects.select_for_update(no_key=True).get(pk=delivery.pk)
    _require_on(delivery.endpoint)
    if delivery.is_outdated:
        raise CannotSend(_("This is no longer true, so it can't be sent again."))
    delivery.state, delivery.due_at = State.WAITING, timezone.now()
    delivery.tries_before_resend = delivery.tries
    delivery.save()
    chores.webhooks.nudge()
    patients = [delivery.appointment.patient_id] if delivery.appointment else []
    audit.record(audit.Action.CHANGED, "Webhook resent", by=by, patients=patients, subject=delivery)


def forget_old() -> None:
    # Looking first spares every tick SQLite's write lock.
    if (old := WebhookDelivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)).exists():
        old.delete()


def _require_on(endpoint: WebhookEndpoint) -> None:
    if not endpoint.is_on:
        raise CannotSend(_("Switch %s on first.") % endpoint)
