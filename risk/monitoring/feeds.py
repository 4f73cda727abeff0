"""Whether data still arrives, and still means what it did."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Count, F, Q, QuerySet
from django.utils.timesince import timesince

from risk.monitoring.findings import Finding
from scheduling.models import Appointment, Batch, Clinic, Source
from scheduling.statuses import ABSENT, BOOKED, CAME

# Long enough to sit out a weekend.
STALE_AFTER = timedelta(hours=80)
# A source with no visit this recent or still to come has been retired.
RETIRED_AFTER = timedelta(days=30)
OUTCOMES_DUE_AFTER = timedelta(days=3)
RECENT, USUAL = timedelta(days=14), timedelta(days=104)
MOST_UNKNOWN = 0.1
FEWEST_VISITS = 30
# A miss rate this many times higher or lower is more likely a new status code than a real change.
JUMP = 1.5


def check_feeds(now: datetime) -> Iterator[Finding]:
    in_use = _visits(now - RETIRED_AFTER).values("source")
    for source in Source.objects.filter(pk__in=in_use, is_simulated=False):
        deliveries = source.batches.exclude(channel=Batch.Channel.ADMIN).exclude(rejected=F("rows"))
        if last := deliveries.exclude(finished_at=None).order_by("progressed_at").last():
            sent = last.extracted_at or last.progressed_at
            message = f"The latest data from {source} is {timesince(sent, now)} old."
            yield Finding(f"Feed from {source}", message, now - sent < STALE_AFTER)


def check_outcomes(now: datetime) -> Iterator[Finding]:
    due, since = (now - OUTCOMES_DUE_AFTER).date(), (now - OUTCOMES_DUE_AFTER - RECENT).date()
    absent, counted = Q(status__in=ABSENT), Q(status__in=[*ABSENT, *CAME])
    recent = Q(day__gt=since)
    counts = (
        _visits(now - USUAL)
        .filter(day__lte=due)
        .aggregate(
            visits=Count("pk", filter=recent),
            unknown=Count("pk", filter=recent & Q(status=BOOKED)),
            misses=Count("pk", filter=recent & absent),
            known=Count("pk", filter=recent & counted),
            usual_misses=Count("pk", filter=~recent & absent),
            usual_known=Count("pk", filter=~recent & counted),
        )
    )
    yield _unknown_outcomes(counts["unknown"], counts["visits"])
    yield _no_show_rate(
        *(counts[name] for name in ("misses", "known", "usual_misses", "usual_known"))
    )


def _visits(since: datetime) -> QuerySet[Appointment]:
    # Naming the clinics lets the database use its index on clinic and day.
    clinics = list(Clinic.objects.values_list("pk", flat=True))
    return Appointment.objects.filter(clinic__in=clinics, day__gte=since.date())


def _unknown_outcomes(unknown: int, visits: int) -> Finding:
    check = "Missing outcomes"
    if visits < FEWEST_VISITS:
        return Finding(check, "There are too few recent visits to tell.", None)
    message = f"{unknown / visits:.0%} of {visits:,} visits in two recent weeks have no outcome."
    return Finding(check, message, unknown / visits <= MOST_UNKNOWN)


def _no_show_rate(misses: int, visits: int, usual_misses: int, usual_visits: int) -> Finding:
    check = "No-show rate"
    if min(visits, usual_visits) < FEWEST_VISITS:
        return Finding(check, "There are too few recent visits to tell.", None)
    rate, usual = misses / visits, usual_misses / usual_visits
    pooled = (misses + usual_misses) / (visits + usual_visits)
    chance = 3 * (pooled * (1 - pooled) * (1 / visits + 1 / usual_visits)) ** 0.5
    has_jumped = abs(rate - usual) > chance and not usual / JUMP < rate < usual * JUMP
    message = f"No-shows were {rate:.1%} in two recent weeks, against {usual:.1%} before."
    advice = " Check whether the source's status codes have changed." * has_jumped
    return Finding(check, message + advice, not has_jumped)
