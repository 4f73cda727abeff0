from datetime import timedelta

from django.contrib.auth import get_user_model
from django.db.models import Q
from django.utils import timezone

from interventions.messages.health import check_messages
from interventions.models import Run
from interventions.pilots.controls import weighted_controls
from interventions.planning.past import track_record
from interventions.reports.warming import count_ahead
from interventions.roles import ADMINISTRATOR
from interventions.webhooks.health import check_webhooks
from risk.monitoring.checkups import check_up
from risk.monitoring.findings import Finding


def monitor() -> list[Finding]:
    """Checks the nights as well as the model and feeds, and tells the administrators."""
    users = get_user_model().objects.filter(is_active=True).exclude(email="")
    administrators = users.filter(Q(is_superuser=True) | Q(groups__name=ADMINISTRATOR))
    recent = Run.objects.filter(is_replay=False, started_at__gt=timezone.now() - timedelta(days=1))
    failed = sorted(set(recent.exclude(error="").values_list("team__name", flat=True)))
    message = (
        f"The run failed for: {', '.join(failed)}." if failed else "None failed in the last day."
    )
    nights = Finding("Nightly runs", message, not failed)
    findings = check_up(
        sorted(set(administrators.values_list("email", flat=True))),
        weighted_controls(),
        [nights, *check_webhooks(), *check_messages()],
    )
    # Here because it follows every night, with a worker or without.
    count_ahead()
    track_record()
    return findings
