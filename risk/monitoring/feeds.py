"""Whether data still arrives, and still means what it did."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Count, F, Q, QuerySet
from django.utils.timesince import timesince

from risk.models import Weather
from risk.monitoring.findings import Finding
from risk.weather.open_meteo import with_coordinates
from scheduling.clock import local_date
from scheduling.models import Appointment, Batch, Clinic, Source
from scheduling.statuses import ABSENT, BOOKED, CAME
from scheduling.working_days import WorkingDays

# In the clinics' working days, so that a weekend or holiday raises nothing.
STALE_AFTER = 2
# A source with no visit this recent or still to come has been retired.
RETIRED_AFTER = timedelta(days=30)
OUTCOMES_DUE_AFTER = timedelta(days=3)
FORECAST_STALE_AFTER = timedelta(days=3)
RECENT, USUAL = timedelta(days=14), timedelta(days=104)
MOST_UNKNOWN = 0.1
FEWEST_VISITS = 30
# A miss rate this many times higher or lower is more likely a new status code than a real change.
JUMP = 1.5


def check_feeds(now: datetime) -> Iterator[Finding]:
    in_use = _visits(now - RETIRED_AFTER).values("source")
    for source in Source.objects.filter(pk__in=in_use, is_simulated=False):
        if last := Batch.objects.filter(source=source).last_feed():
            sent = last.extracted_at or last.progressed_at
            message = f"The latest data from {source} is {timesince(sent, now)} old."
            due = working_days_of(source).shift(local_date(sent, source.timezone), STALE_AFTER)
            yield Finding(f"Feed from {source}", message, local_date(now, source.timezone) < due)
    if located := with_coordinates(Clinic.objects.all()):
        fresh = Weather.objects.filter(known_from__gt=now - FORECAST_STALE_AFTER)
        without = located.exclude(pk__in=fresh.values("clinic")).count()
        yield Finding("Weather", f"Clinics with no recent forecast: {without}.", not without)


def working_days_of(source: Source) -> WorkingDays:
    clinics = Clinic.objects.filter(codes__source=source).prefetch_related("closures")
    return WorkingDays([clinic.opening_days() for clinic in clinics])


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
    by_clinic = (
        _visits(now - OUTCOMES_DUE_AFTER - RECENT)
        .filter(recent, day__lte=due)
        .values("clinic__name")
    )
    silent = by_clinic.annotate(
        visits=Count("pk"), unknown=Count("pk", filter=Q(status=BOOKED))
    ).filter(visits__gte=FEWEST_VISITS, unknown__gt=F("visits") / 2)
    yield _unknown_outcomes(
        counts["unknown"], counts["visits"], sorted(each["clinic__name"] for each in silent)
    )
    yield _no_show_rate(
        *(counts[name] for name in ("misses", "known", "usual_misses", "usual_known"))
    )


def _visits(since: datetime) -> QuerySet[Appointment]:
    # Naming the clinics lets the database use its index on clinic and day.
    clinics = list(Clinic.objects.values_list("pk", flat=True))
    visits = Appointment.objects.filter(clinic__in=clinics, day__gte=since.date())
    return visits.exclude(source__in=list(Source.objects.filter(is_test=True)))


def _unknown_outcomes(unknown: int, visits: int, silent: list[str]) -> Finding:
    check = "Missing outcomes"
    if visits < FEWEST_VISITS:
        return Finding(check, "There are too few recent visits to tell.", None)
    message = f"{unknown / visits:.0%} of {visits:,} visits in two recent weeks have no outcome."
    if silent:
        message += f" Most have none at: {', '.join(silent[:10])}."
    return Finding(check, message, unknown / visits <= MOST_UNKNOWN and not silent)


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
