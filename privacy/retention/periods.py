"""Turns periods into dates."""

from datetime import date, datetime, timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from interventions.models import Pilot
from privacy.models import Retention
from scheduling.clock import ALWAYS, first_instant


def months_ago(months: int | None) -> datetime:
    """The start of a month, so that no report shows part of one. With no period, before all."""
    if not months:
        return ALWAYS
    today = timezone.localdate()
    year, month = divmod(today.year * 12 + today.month - 1 - months, 12)
    return first_instant(date(year, month + 1, 1), settings.TIME_ZONE)


def days_ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)


def kept_pilots(periods: Retention) -> QuerySet[Pilot]:
    """Those that are running, or whose reports are still wanted. The earliest is first."""
    is_kept = Q(ended_at=None) | Q(ended_at__gte=months_ago(periods.pilot_months))
    return Pilot.objects.filter(is_kept, started_at__isnull=False).order_by("started_at")


def holding_pilot(periods: Retention) -> Pilot | None:
    """The one that keeps visits for longer than their period."""
    return kept_pilots(periods).filter(started_at__lt=months_ago(periods.visit_months)).first()


def first_day_kept(periods: Retention) -> date | None:
    """Earlier visits are purged, and ingest skips them. None if all are kept."""
    if not periods.visit_months:
        return None
    pilot = holding_pilot(periods)
    since = pilot.started_at if pilot else months_ago(periods.visit_months)
    return timezone.localdate(since).replace(day=1)
