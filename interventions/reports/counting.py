"""Turns facts into counts that can be added up across clinics and months."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from interventions.queues import Reason
from risk.evidence.fairness import with_groups
from risk.features import FEATURES
from risk.history import as_known
from risk.labels import Policy
from risk.learning.examples import Examples
from scheduling.clock import Clocks
from scheduling.statuses import BOOKED, CALLED_OFF, Status

# Raise it when a definition changes, and every stored tally is counted again.
VERSION = 1
GROUPS = {
    "age": _("Age"),
    "sex": _("Sex"),
    "ethnicity": _("Ethnicity"),
    "language": _("Language"),
    "insurance": _("Insurance"),
    "deprivation": _("Deprivation"),
}
LEAD_BANDS = {
    0: _("Same day"),
    1: _("1 to 3 days"),
    4: _("4 to 7 days"),
    8: _("8 to 14 days"),
    15: _("15 to 28 days"),
    29: _("29 to 56 days"),
    57: _("57+ days"),
}
# A card that was open for longer says nothing about how long the call took.
LONGEST_CALL_SECONDS = 30 * 60
# A night that gives any other reason has found that the visit needs no call after all.
STILL_WANTED = [
    Reason.UNUSUAL,
    Reason.AT_RISK,
    Reason.PILOT,
    Reason.SAME_CALL,
    Reason.OVER_CAPACITY,
    Reason.DISPLACED,
]


class Fate(TextChoices):
    """What became of a listed visit. The first that applies counts."""

    REACHED = "reached", _("Patient reached")
    RANG_US = "rang_us", _("Patient rang us")
    TRIED = "tried", _("Tried, but not reached")
    CALLED_OFF = "called_off", _("Cancelled or moved first")
    NOT_NEEDED = "not_needed", _("Confirmed or taken off first")
    EXPIRED = "expired", _("Expired unworked")


MISSED, FATE = pl.col("missed"), pl.col("fate")
MEASURES = {
    "visits": pl.len(),
    "kept": (~MISSED).sum(),
    "missed": MISSED.sum(),
    "unknown": ((pl.col("status") == BOOKED) & pl.col("walk_in").ne_missing(True)).sum(),
    "minutes_lost": (MISSED * pl.col("duration_minutes")).sum(),
    "no_length": (MISSED & pl.col("duration_minutes").is_null()).sum(),
    "listed": FATE.count(),
    "reached": FATE.eq(Fate.REACHED.value).sum(),
    "released": pl.col("released").sum(),
    # Each patient sets one of 63 bits. Unlike a count, that can be combined across tallies, and
    # the number of bits set is never more than the number of patients.
    "patient_bits": pl.lit(2, pl.Int64).pow(pl.col("patient") % 63).bitwise_or(),
}
# Every visit is counted once `by` each of these, under the `key` that is its value.
SLICES = ["day", "hour", "lead", "provider", "fate", *GROUPS]
_ROW: dict[str, Any] = {"clinic": pl.Int64, "by": pl.String, "key": pl.String}
VISIT_COUNTS = pl.Schema(_ROW | dict.fromkeys(MEASURES, pl.Int64))
CALL_COUNTS = pl.Schema(_ROW | dict.fromkeys(["calls", "timed", "seconds"], pl.Int64))


@dataclass(frozen=True)
class Diary:
    """Some days' visits, each with its present outcome, and what was done about them."""

    visits: pl.DataFrame
    patients: pl.DataFrame
    # The rest have an `appointment`, and the time `at` which each thing happened.
    listings: pl.DataFrame
    decisions: pl.DataFrame
    calls: pl.DataFrame
    answers: pl.DataFrame
    confirmations: pl.DataFrame


def count_visits(diary: Diary, policy: Policy) -> pl.DataFrame:
    visits = in_patient_groups(labelled(diary.visits, policy), diary.patients)
    visits = _with_release(_with_fate(visits, diary), diary.answers)
    return pl.concat(
        visits.group_by("clinic", key=pl.col(name).cast(pl.String))
        .agg(**MEASURES)
        .with_columns(by=pl.lit(name))
        .select(VISIT_COUNTS.names())
        .cast(VISIT_COUNTS)
        for name in SLICES
    )


def count_calls(calls: pl.DataFrame, barriers: pl.DataFrame) -> pl.DataFrame:
    """Calls by direction and result, and their barriers by kind and help."""
    seconds = (pl.col("made_at") - pl.col("started_at")).dt.total_seconds()
    results = calls.select(
        "clinic",
        by=pl.when("is_inbound").then(pl.lit("inbound")).otherwise(pl.lit("outbound")),
        key="result",
        seconds=pl.when(seconds.is_between(0, LONGEST_CALL_SECONDS)).then(seconds),
    )
    named = barriers.join(calls, "call").select("clinic", by="kind", key="help")
    return (
        pl.concat([results, named], how="diagonal")
        .group_by("clinic", "by", "key")
        .agg(calls=pl.len(), timed=pl.count("seconds"), seconds=pl.sum("seconds"))
        .cast(CALL_COUNTS)
    )


def labelled(visits: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    clocks, day = Clocks(visits["zone"].unique()), pl.col("day")
    lead_days = (day - pl.col("booked_on")).dt.total_days().clip(lower_bound=0)
    return visits.with_columns(
        day_start=clocks.day_start(day),
        day_end=clocks.day_end(day),
        changed_from=pl.coalesce("changed_at", clocks.day_start(pl.col("changed_on"))),
        hour=clocks.wall_time(pl.col("start")).dt.hour(),
        lead=pl.coalesce(pl.when(lead_days >= first).then(first) for first in reversed(LEAD_BANDS)),
    ).with_columns(missed=policy.missed())


def in_patient_groups(visits: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    """The fairness audit's groups, from the details held on the day. Null where there are none."""
    details = as_known(visits.with_columns(moment="day_end"), patients, ["patient"])
    visits = visits.hstack(details).with_columns(age=FEATURES["age"].value)
    grouped = with_groups(Examples(visits, pl.DataFrame())).with_columns(
        pl.col(list(GROUPS)).str.replace_all("_", " ")
    )
    return grouped.with_columns(
        pl.when(visits[name].is_not_null()).then(grouped[name]).alias(name) for name in GROUPS
    )


def _with_fate(visits: pl.DataFrame, diary: Diary) -> pl.DataFrame:
    """By visit and not by work item, so that one which is listed again has a single fate."""
    listed = visits.join(diary.listings.rename({"at": "listed_at"}), "appointment")
    at = pl.col("at")

    def has(events: pl.DataFrame, *conditions: pl.Expr) -> pl.Expr:
        in_time = listed.join(events, "appointment").filter(at <= pl.col("day_end"), *conditions)
        return pl.col("appointment").is_in(in_time["appointment"].implode())

    since_listed, is_ours = at >= pl.col("listed_at"), ~pl.col("is_inbound")
    last_decisions = diary.decisions.sort("at").unique("appointment", keep="last")
    is_off = pl.col("status").is_in([*CALLED_OFF, Status.ENTERED_IN_ERROR.value])
    fates = {
        Fate.REACHED: has(diary.calls, since_listed, is_ours, pl.col("result") == "reached"),
        Fate.RANG_US: has(diary.calls, since_listed, ~is_ours),
        Fate.TRIED: has(diary.calls, since_listed),
        Fate.CALLED_OFF: is_off
        & (pl.coalesce("changed_from", "outcome_known_from") < pl.col("day_start")),
        Fate.NOT_NEEDED: has(diary.confirmations, at < pl.col("day_start"))
        | has(last_decisions, ~pl.col("reason").is_in([each.value for each in STILL_WANTED])),
        Fate.EXPIRED: pl.lit(True),
    }
    fate = pl.coalesce(pl.when(applies).then(pl.lit(f.value)) for f, applies in fates.items())
    return visits.join(listed.select("appointment", fate=fate), "appointment", "left")


def _with_release(visits: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    begins = pl.coalesce("start", "day_start")
    last_word = (
        visits.join(answers, "appointment")
        .filter(pl.col("at") < begins)
        .sort("at")
        .unique("appointment", keep="last")
    )
    # Staff often enter the change while they are still on the phone, so the same day counts.
    clocks = Clocks(visits["zone"].unique())
    called_on = clocks.wall_time(pl.col("at")).dt.date()
    changed_on = pl.coalesce("changed_on", clocks.wall_time(pl.col("outcome_known_from")).dt.date())
    released = last_word.filter(
        pl.col("kind") != "confirmed",
        pl.col("status").is_in(CALLED_OFF),
        changed_on >= called_on,
        (pl.col("changed_from") < begins).fill_null(True),
    )
    return visits.with_columns(
        released=pl.col("appointment").is_in(released["appointment"].implode())
    )
