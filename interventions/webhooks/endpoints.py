"""Changes an endpoint's secret."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from interventions.models import WebhookEndpoint
from interventions.models.webhooks import new_secret
from scheduling import audit

OVERLAP = timedelta(hours=24)


@transaction.atomic
def rotate_secret(endpoint: WebhookEndpoint, *, overlap: bool, by: str) -> bool:
    """False if this `secret_version` has been replaced already."""
    this = WebhookEndpoint.objects.filter(pk=endpoint.pk, secret_version=endpoint.secret_version)
    if not this.update(
        secret=new_secret(),
        secret_version=F("secret_version") + 1,
        old_secret=F("secret") if overlap else "",
        old_secret_until=timezone.now() + OVERLAP if overlap else None,
    ):
        return False
    what = f"Webhook secret replaced: {endpoint}"
    audit.record(audit.Action.CHANGED, what, by=by, subject=endpoint)
    return True
