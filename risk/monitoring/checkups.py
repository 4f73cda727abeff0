"""Runs every check, and keeps the alerts in step with the findings."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

import polars as pl
from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.utils import timezone

from risk.damage import check_stored_models
from risk.models import Alert, Checkup, RiskModel, Training
from risk.monitoring.deliveries import check_deliveries
from risk.monitoring.feeds import check_feeds, check_outcomes
from risk.monitoring.findings import Finding
from risk.monitoring.keys import check_keys
from risk.monitoring.scores import check_scores

logger = logging.getLogger(__name__)


def check_up(
    recipients: Sequence[str], controls: pl.DataFrame, also: Sequence[Finding] = ()
) -> list[Finding]:
    now = timezone.now()
    findings = [*also, *check_feeds(now), *check_deliveries(now)]
    findings += [*check_outcomes(now), *check_keys(now), *check_stored_models(now)]
    if model := RiskModel.objects.in_use_at(now):
        findings += check_scores(model, now, controls)
    if training := Training.objects.exclude(finished_at=None).order_by("pk").last():
        # Having too little data for a first model is no fault.
        is_fine = not training.note or (None if not model and not training.model_id else False)
        findings.append(
            Finding(
                "Last training", training.note or f"{training.model} passed its checks.", is_fine
            )
        )
    _record(findings, now)
    if settings.EMAIL_IS_SET_UP and recipients:
        _email_new_alerts(recipients)
    return findings


@transaction.atomic
def _record(findings: list[Finding], now: datetime) -> None:
    Checkup.objects.create(made_at=now, findings=[asdict(finding) for finding in findings])
    failing = {finding.check: finding.message for finding in findings if finding.is_fine is False}
    still_open = Alert.objects.filter(cleared_at=None)
    still_open.exclude(check_name__in=failing).update(cleared_at=now)
    for check, message in failing.items():
        still_open.update_or_create(
            check_name=check,
            defaults={"message": message},
            create_defaults={"message": message, "raised_at": now},
        )


def _email_new_alerts(recipients: Sequence[str]) -> None:
    """Once for each alert. If the mail server is down, the next check-up tries again."""
    if not (alerts := list(Alert.objects.filter(cleared_at=None, emailed_at=None))):
        return
    body = "".join(f"{alert.check_name}: {alert.message}\n\n" for alert in alerts)
    try:
        send_mail("Showup needs attention", body + "See Monitoring in the admin.", None, recipients)
    except OSError as error:
        logger.warning("Alerts could not be e-mailed: %s", error)
    else:
        Alert.objects.filter(pk__in=[each.pk for each in alerts]).update(emailed_at=timezone.now())
