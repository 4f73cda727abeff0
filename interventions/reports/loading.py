"""Reads what a tally is counted from."""

from collections.abc import Sequence

import polars as pl

from interventions.models import Answer, Barrier, Decision, Intervention, ListChange
from interventions.queues import Reason
from interventions.reports.counting import Diary
from interventions.reports.periods import DAY, Period
from risk.history import PERIOD
from scheduling import bulk
from scheduling.bulk import Among
from scheduling.clock import FOREVER, Clocks, first_instant
from scheduling.models import Appointment, Clinic, EngagementEvent, PatientRevision

Event = EngagementEvent.Kind
BOOKING = [
    *("patient", "clinic", "provider", "day", "start", "booked_on", "status"),
    *("duration_minutes", "walk_in", "age"),
]
DETAILS = ["birth_date", "sex", "ethnicity", "language", "insurance", "deprivation"]


def load_visits(clinics: Sequence[Clinic], period: Period) -> pl.DataFrame:
    booked = Appointment.objects.filter(clinic__in=clinics, day__range=(period.first, period.last))
    visits = bulk.read(
        booked.with_present_outcome(),
        *BOOKING,
        appointment="id",
        **{name: f"present__{name}" for name in ("changed_on", "changed_at", "changed_by")},
        outcome_known_from="present__known_from",
    )
    return visits.join(_settings(clinics), "clinic")


def load_patients(visits: pl.DataFrame) -> pl.DataFrame:
    theirs = PatientRevision.objects.filter(Among("patient", visits["patient"].unique()))
    patients = bulk.read(theirs, "patient", *DETAILS, *PERIOD)
    return patients.with_columns(pl.col("known_until").fill_null(FOREVER))


def load_diary(clinics: Sequence[Clinic], period: Period) -> Diary:
    visits = load_visits(clinics, period)
    of_visits = Among("appointment", visits["appointment"])
    events = EngagementEvent.objects
    listings = bulk.read(
        events.filter(of_visits, kind=Event.LISTED), "appointment", at="known_from"
    )
    answers = bulk.read(
        Answer.objects.filter(of_visits, intervention__in=Intervention.objects.standing()),
        *("appointment", "kind"),
        call="intervention",
        at="intervention__made_at",
    )

    of_listed = Among("appointment", listings["appointment"])
    decisions = bulk.read(
        Decision.objects.filter(of_listed, run__is_replay=False),
        *("appointment", "item", "reason"),
        at="run__moment",
    )
    changes = bulk.read(
        ListChange.objects.filter(of_listed), "appointment", "item", "kind", at="made_at"
    )
    confirmations = events.filter(of_listed, kind=Event.CONFIRMED)
    items = pl.concat(each.select("appointment", "item") for each in (decisions, changes))
    return Diary(
        visits,
        load_patients(visits),
        listings,
        pl.concat([decisions.drop("item"), _as_decisions(changes)]),
        _calls_about(items.drop_nulls().unique(), answers),
        answers,
        bulk.read(confirmations, "appointment", at="known_from"),
    )


def load_calls(clinics: Sequence[Clinic], period: Period) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The calls made on these days, each under the first of its clinics, and their barriers."""
    around = first_instant(period.first - DAY, "UTC"), first_instant(period.last + 2 * DAY, "UTC")
    standing = Intervention.objects.standing().filter(made_at__range=around)
    calls = bulk.read(
        standing, "result", "is_inbound", "started_at", "made_at", call="id", clinic="clinics"
    )
    calls = calls.sort("clinic").unique("call", keep="first").join(_settings(clinics), "clinic")
    day = Clocks(calls["zone"].unique()).wall_time(pl.col("made_at")).dt.date()
    calls = calls.filter(day.is_between(period.first, period.last))
    barriers = Barrier.objects.filter(Among("intervention", calls["call"]))
    return calls, bulk.read(barriers, "kind", "help", call="intervention")


def _settings(clinics: Sequence[Clinic]) -> pl.DataFrame:
    rows = [(clinic.pk, clinic.timezone, clinic.notice_hours) for clinic in clinics]
    return pl.DataFrame(rows, ["clinic", "zone", "notice_hours"], orient="row")


def _as_decisions(changes: pl.DataFrame) -> pl.DataFrame:
    """Staff overrule the night, and what was decided last stands."""
    reasons = {
        ListChange.Kind.ADDED.value: Reason.AT_RISK.value,
        ListChange.Kind.REMOVED.value: Reason.REMOVED.value,
    }
    overruled = changes.filter(pl.col("kind").is_in(list(reasons)))
    return overruled.select("appointment", reason=pl.col("kind").replace(reasons), at="at")


def _calls_about(items: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """A call is about the visits that its work item covers, and any that it has an answer for."""
    standing = Intervention.objects.standing()
    on_items, answered = (
        bulk.read(standing.filter(among), "item", "result", "is_inbound", call="id", at="made_at")
        for among in (Among("item", items["item"].unique()), Among("pk", answers["call"].unique()))
    )
    about = [
        items.join(on_items, "item"),
        answers.select("appointment", "call").join(answered, "call"),
    ]
    return pl.concat(each.select("appointment", "result", "is_inbound", "at") for each in about)
