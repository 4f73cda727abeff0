"""Whether each endpoint is hearing what it should."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.timesince import timesince

from interventions.models import WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import Event
from risk.monitoring.findings import Finding

# Shorter trouble is what retries are for.
PATIENCE = timedelta(minutes=30)
LOSSES_ALERT_FOR = timedelta(days=7)


def check_webhooks() -> list[Finding]:
    return [
        Finding(f"Webhook: {endpoint}", trouble or "Nothing is held up.", not trouble)
        for endpoint in WebhookEndpoint.objects.filter(Q(is_on=True) | Q(is_gone=True))
        for trouble in [_trouble(endpoint)]
    ]


def _trouble(endpoint: WebhookEndpoint) -> str | None:
    now = timezone.now()
    if endpoint.is_gone:
        return "It answered 410 Gone, so it was switched off."
    if endpoint.failing_since and endpoint.failing_since < now - PATIENCE:
        return f"Deliveries have been failing for {timesince(endpoint.failing_since, now)}."
    failed = endpoint.deliveries.filter(
        state=WebhookDelivery.State.FAILED, created_at__gt=now - LOSSES_ALERT_FOR
    )
    if lost := failed.exclude(event=Event.TEST).count():
        return f"Deliveries that were given up, and can be resent from the log: {lost}."
    if endpoint.deliveries.due().filter(due_at__lt=now - PATIENCE).exists():
        return "Deliveries are overdue. Check the workers, or that cron runs `catch_up`."
    return None
