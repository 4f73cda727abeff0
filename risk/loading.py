"""Reads a History from the database: all of it, or just what some visits need."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

import polars as pl
from django.db.models import BigIntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from risk.features.clinic import RECENT_DAYS
from risk.history import PERIOD, History
from risk.labels import Policy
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
    *("patient", "clinic", "provider", "day", "start", "booked_on", "booked_at", "booked_via"),
    *("duration_minutes", "walk_in", "age", "extras", "previous", "rescheduled_from"),
]
OUTCOME = ["appointment", "status", "changed_on", "changed_at", "changed_by"]


def load_everything(policy: Policy) -> History:
    return _load(policy, _bookings(Q()), complete=True)


def load_for_scoring(
    policy: Policy, clinics: list[int], first: date, last: date, moment: datetime
) -> History:
    """What the clinics' visits between two days need: their patients' pasts, and recent weeks."""
    since = min(first, moment.date()) - timedelta(days=RECENT_DAYS + 2)
    nearby = _bookings(Q(clinic__in=clinics, day__range=(since, last)))
    patients = _with_merged(nearby.filter(pl.col("day") >= first)["patient"])
    theirs = _bookings(Q(Among("patient", patients)))
    bookings = pl.concat([theirs, nearby.filter(~pl.col("patient").is_in(patients))])
    return _load(policy, bookings, patients=patients)


def load_outcomes(policy: Policy, appointments: Iterable[int]) -> History:
    """Enough to label some appointments."""
    ids = list(appointments)
    return _load(policy, _bookings(Q(Among("pk", ids)), Q(Among("appointment", ids))), patients=[])


def _load(
    policy: Policy, bookings: pl.DataFrame, patients: Iterable[int] = (), complete: bool = False
) -> History:
    ids = bookings["appointment"]
    of_bookings = Q() if complete else Q(Among("appointment", ids))
    of_patients = Q() if complete else Q(Among("patient", patients))
    return History(
        policy,
        clinics=bulk.read(Clinic.objects.all(), "notice_hours", clinic="id", zone="timezone"),
        bookings=bookings,
        outcomes=_facts(Outcome.objects.filter(of_bookings), *OUTCOME),
        patients=_facts(
            PatientRevision.objects.filter(of_patients),
            *("patient", "birth_date"),
            has_own_id="patient__has_own_id",
        ),
        merges=_facts(PatientMerge.objects.all(), "duplicate", "survivor"),
        listings=_listings(bookings, complete),
    )


def _facts(queryset: QuerySet, *fields: str, **renamed: str) -> pl.DataFrame:
    facts = bulk.read(queryset, *fields, *PERIOD, **renamed)
    return facts.with_columns(pl.col("known_until").fill_null(FOREVER))


def _bookings(where: Q, revisions_where: Q | None = None) -> pl.DataFrame:
    named = {"visit_type": "visit_type__code"}
    present = bulk.read(
        Appointment.objects.filter(where), *BOOKING, "known_from", appointment="id", **named
    ).with_columns(known_until=pl.lit(FOREVER, INSTANT))
    revisions = AppointmentRevision.objects.filter(revisions_where or where)
    former = _facts(revisions, "appointment", *BOOKING, **named)
    moved = pl.any_horizontal(pl.col("previous", "rescheduled_from").is_not_null())
    return (
        pl.concat([present, former.select(present.columns)])
        .with_columns(moved=moved)
        .drop("previous", "rescheduled_from")
    )


def _with_merged(patients: Iterable[int]) -> list[int]:
    found = set(patients)
    links = bulk.read(PatientMerge.objects.all(), "duplicate", "survivor").rows()
    while more := {one for link in links if found.intersection(link) for one in link} - found:
        found |= more
    return sorted(found)


def _listings(bookings: pl.DataFrame, complete: bool) -> pl.DataFrame:
    """A call may be why a visit was moved, so its successors count as listed too."""
    replaced = Appointment.objects.filter(
        external_id=OuterRef("rescheduled_from"), source=OuterRef("source"), is_current=True
    )
    parent = Coalesce("previous", Subquery(replaced.values("pk")), output_field=BigIntegerField())
    listed = EngagementEvent.objects.filter(kind=EngagementEvent.Kind.LISTED)
    lineage = bookings.select("appointment", ancestor="appointment").unique()
    generation = lineage.filter(
        pl.col("appointment").is_in(bookings.filter("moved")["appointment"].implode())
    )
    while len(generation):
        moves = Appointment.objects.filter(Among("pk", generation["ancestor"]))
        parents = bulk.read(
            moves.annotate(parent=parent),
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
