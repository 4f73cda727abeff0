"""Reads a History from the database: all of it, or just what some visits need."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache

import polars as pl
from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce

from risk.features.clinic import RECENT_DAYS
from risk.features.weather import MEASURES
from risk.history import PERIOD, History
from risk.labels import POLICIES, Policy
from risk.models import Weather
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import FOREVER, INSTANT
from scheduling.models import (
    Appointment,
    AppointmentRevision,
    Clinic,
    EngagementEvent,
    Outcome,
    PatientMerge,
    PatientRevision,
)

BOOKING = [
    *("patient", "clinic", "day", "start", "booked_on", "booked_at", "booked_via"),
    *("duration_minutes", "walk_in", "age", "first_visit", "video", "copay", "distance_km"),
    *("extras", "rescheduled_from", "replaces"),
]
OUTCOME = ["appointment", "status", "changed_on", "changed_at", "changed_by", "arrived_at"]
PATIENT = [
    *("patient", "birth_date", "sex", "ethnicity", "language", "interpreter", "insurance"),
    *("deprivation", "usual_provider", "household_id"),
]
CLINIC = ["notice_hours", "country", "region", "observes_ramadan", "name"]


def load_everything(policy: Policy) -> History:
    return _load(policy, _bookings(Q()), complete=True)


def load_for_scoring(
    policy: Policy,
    clinics: list[int],
    first: date,
    last: date,
    moment: datetime,
    only: list[int] | None = None,
) -> History:
    """What the clinics' visits between two days need: their patients' pasts, and recent weeks.

    With `only`, it serves no appointments but those.
    """
    since = min(first, moment.date()) - timedelta(days=RECENT_DAYS + 2)
    nearby = _bookings(Q(clinic__in=clinics, day__range=(since, last)))
    is_due = pl.col("day") >= first if only is None else pl.col("appointment").is_in(only)
    patients = _with_merged(nearby.filter(is_due)["patient"])
    patients = sorted({*patients, *_housemates(patients)})
    theirs = _bookings(Q(Among("patient", patients)))
    bookings = pl.concat([theirs, nearby.filter(~pl.col("patient").is_in(patients))])
    return _load(policy, bookings, patients, Q(clinic__in=clinics, day__range=(first, last)))


def load_for_booking(
    policy: Policy, clinic: int, days: set[date], patient: int | None, moment: datetime
) -> History:
    """What one more visit needs: its patient's past, its possible days, and recent weeks."""
    today, patients = moment.date(), _with_merged([patient] if patient else [])
    patients = sorted({*patients, *_housemates(patients)})
    # The clinic's own date can be a day ahead of UTC's.
    due = Q(clinic=clinic, day__in=[today, today + timedelta(days=1), *days])
    history = _load(policy, _bookings(due | Q(patient__in=patients)), patients, due)
    weeks = Q(clinic=clinic, day__gte=today - timedelta(days=RECENT_DAYS + 2), day__lt=today)
    version = Appointment.objects.filter(weeks).aggregate(Count("pk"), Max("stored_at"))
    past = _recent_weeks(policy.key, weeks, *version.values())
    return replace(
        history,
        bookings=pl.concat([history.bookings, past.bookings]).unique(),
        outcomes=pl.concat([history.outcomes, past.outcomes]).unique(),
    )


@lru_cache(maxsize=64)
def _recent_weeks(policy: str, weeks: Q, *version: object) -> History:
    """Most of the rows that one visit needs, and they seldom change within a day."""
    return _load(POLICIES[policy], _bookings(weeks))


def load_outcomes(policy: Policy, appointments: Iterable[int]) -> History:
    """Enough to label some appointments."""
    ids = list(appointments)
    return _load(policy, _bookings(Q(Among("pk", ids)), Q(Among("appointment", ids))))


def _load(
    policy: Policy,
    bookings: pl.DataFrame,
    patients: Iterable[int] = (),
    of_weather: Q | None = None,
    complete: bool = False,
) -> History:
    ids = pl.concat([bookings["appointment"], bookings["replaces"].drop_nulls()])
    of_bookings = Q() if complete else Q(Among("appointment", ids))
    of_patients = Q() if complete else Q(Among("patient", patients))
    events = EngagementEvent.objects.filter(of_patients).exclude(kind=EngagementEvent.Kind.LISTED)
    weather = Weather.objects.filter(Q() if complete else of_weather or Q(pk=None))
    return History(
        policy,
        clinics=bulk.read(
            Clinic.objects.all(), *CLINIC, clinic="id", zone="timezone", specialty="specialty__name"
        ),
        bookings=bookings,
        outcomes=_facts(Outcome.objects.filter(of_bookings), *OUTCOME),
        patients=_patients(of_patients),
        merges=_facts(PatientMerge.objects.all(), "duplicate", "survivor"),
        events=bulk.read(
            events, "patient", "appointment", "kind", "occurred_at", "known_from"
        ).with_columns(known_until=pl.lit(FOREVER, INSTANT)),
        weather=_forecasts(weather),
        listings=_listings(bookings, complete),
    )


def _patients(where: Q) -> pl.DataFrame:
    revisions = PatientRevision.objects.filter(where)
    patients = _facts(
        revisions, *PATIENT, has_own_id="patient__has_own_id", source="patient__source"
    )
    household = pl.format("{}:{}", "source", "household_id")
    return patients.with_columns(household=household).drop("source", "household_id")


def _forecasts(weather: QuerySet[Weather]) -> pl.DataFrame:
    """Each forecast for a day holds until the next."""
    forecasts = bulk.read(weather, "clinic", "day", "known_from", *MEASURES).sort("known_from")
    following = pl.col("known_from").shift(-1).over("clinic", "day")
    return forecasts.with_columns(known_until=following.fill_null(FOREVER))


def _housemates(patients: list[int]) -> pl.Series:
    theirs = PatientRevision.objects.filter(Among("patient", patients)).exclude(household_id="")
    households = bulk.read(theirs, "household_id")["household_id"].unique()
    return bulk.read(PatientRevision.objects.filter(Among("household_id", households)), "patient")[
        "patient"
    ]


def _facts(queryset: QuerySet, *fields: str, **renamed: str) -> pl.DataFrame:
    facts = bulk.read(queryset, *fields, *PERIOD, **renamed)
    return facts.with_columns(pl.col("known_until").fill_null(FOREVER))


def _bookings(where: Q, revisions_where: Q | None = None) -> pl.DataFrame:
    named = {"visit_type": "visit_type__code", "provider": "provider__code"}
    current = Appointment.objects.filter(where).annotate(
        replaces=_replaced("source", first_slot=True)
    )
    present = bulk.read(current, *BOOKING, "known_from", appointment="id", **named)
    present = present.with_columns(known_until=pl.lit(FOREVER, INSTANT))
    revisions = AppointmentRevision.objects.filter(revisions_where or where)
    revisions = revisions.annotate(replaces=_replaced("appointment__source", first_slot=True))
    former = _facts(revisions, "appointment", *BOOKING, **named)
    # A booking corrected between the two reads is in both.
    former = former.filter(pl.col("known_from") < pl.col("known_until"))
    present = present.join(former, ["appointment", "known_from"], "anti")
    moved = pl.any_horizontal(pl.col("replaces", "rescheduled_from").is_not_null())
    bookings = pl.concat([present, former.select(present.columns)])
    # Each database spells JSON its own way, and this text takes part in ordering the visits.
    spelled = bookings["extras"].drop_nulls().unique()
    extras = pl.col("extras").replace(
        {e: json.dumps(json.loads(e), sort_keys=True) for e in spelled}
    )
    return bookings.with_columns(extras, moved=moved).drop("rescheduled_from")


def _replaced(source: str, first_slot: bool = False) -> Coalesce:
    """The slot that a booking was moved from, under the same id or another.

    Another id may have had several slots. Its first stays the same whatever we learn later.
    """
    named = Appointment.objects.filter(
        external_id=OuterRef("rescheduled_from"), source=OuterRef(source)
    )
    slots = [named.filter(is_current=False, previous=None)] * first_slot + [
        named.filter(is_current=True)
    ]
    by_id = (
        Case(When(~Q(rescheduled_from=""), then=Subquery(each.values("pk")))) for each in slots
    )
    return Coalesce("previous", *by_id, output_field=BigIntegerField())


def _with_merged(patients: Iterable[int]) -> list[int]:
    found = set(patients)
    links = bulk.read(PatientMerge.objects.all(), "duplicate", "survivor").rows()
    while more := {one for link in links if found.intersection(link) for one in link} - found:
        found |= more
    return sorted(found)


def _listings(bookings: pl.DataFrame, complete: bool) -> pl.DataFrame:
    """A call may be why a visit was moved, so its successors count as listed too."""
    listed = EngagementEvent.objects.filter(kind=EngagementEvent.Kind.LISTED)
    lineage = bookings.select("appointment", ancestor="appointment").unique()
    generation = lineage.filter(
        pl.col("appointment").is_in(bookings.filter("moved")["appointment"].implode())
    )
    while len(generation):
        moves = Appointment.objects.filter(Among("pk", generation["ancestor"]))
        parents = bulk.read(
            moves.annotate(parent=_replaced("source")),
            "parent",
            ancestor="id",
        )
        generation = generation.join(parents.drop_nulls(), "ancestor")
        generation = generation.select("appointment", ancestor="parent")
        generation = generation.join(lineage, lineage.columns, "anti")
        lineage = pl.concat([lineage, generation])
    if not complete:
        listed = listed.filter(Among("appointment", lineage["ancestor"].unique()))
    events = bulk.read(listed, ancestor="appointment", listed_at="known_from")
    return lineage.join(events, "ancestor").group_by("appointment").agg(pl.min("listed_at"))
