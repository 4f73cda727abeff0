"""Books visits, and decides how each turns out."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from numpy.random import Generator

from scheduling.simulation import world
from scheduling.simulation.people import make_visit_types

SLOT_MINUTES = 20
SLOTS_A_DAY = 26
OPENS_AT_MINUTE = 8 * 60
# The share of portal users who confirm unasked, on one of the last few days.
CONFIRM_IF_MISSING, CONFIRM_IF_COMING, DAYS_TO_CONFIRM = 0.08, 0.4, 5


def book_visits(
    rng: Generator, count: int, clinics: pl.DataFrame, patients: pl.DataFrame, days: list[date]
) -> pl.DataFrame:
    need, size = patients["need"].to_numpy(), clinics["size"].to_numpy()
    patient = rng.choice(len(patients), count, p=need / need.sum())
    # Most visits are to the household's usual clinic.
    spot = np.where(
        rng.random(count) < 0.7, patients["home"].to_numpy()[patient], rng.random(count)
    )
    clinic = np.searchsorted(np.cumsum(size) / size.sum(), spot).clip(max=len(size) - 1)
    walk_in = rng.random(count) < 0.03
    lead = clinics["usual_lead_days"].to_numpy()[clinic] * rng.lognormal(0, 0.85, count)
    visits = pl.DataFrame(
        {
            "patient": patient,
            "site": clinic,
            "type_number": rng.choice(3, count, p=[0.6, 0.25, 0.15]),
            "day_number": rng.integers(len(days), size=count),
            "walk_in": walk_in,
            "lead_days": np.where(walk_in, 0, lead.clip(1, 270).astype(int)),
        }
    )
    visits = _add_moves(rng, _call_some_off(rng, visits), len(days))
    return _place_in_slots(rng, visits, clinics, days)


def _call_some_off(rng: Generator, visits: pl.DataFrame) -> pl.DataFrame:
    """Changes made in good time, which have nothing to do with a patient's habits."""
    draw = pl.Series(rng.random(len(visits)))
    can_change = pl.col("lead_days") > 2
    notice = 2 + (pl.col("lead_days") - 2) * pl.Series(rng.beta(1, 3, len(visits)))
    return visits.with_columns(
        number=pl.int_range(pl.len()),
        called_off=pl.when(can_change & (draw < 0.06))
        .then(pl.lit("rescheduled"))
        .when(can_change & (draw < 0.13))
        .then(pl.lit("cancelled")),
        called_off_by=pl.Series(["patient", "clinic"]).gather(rng.binomial(1, 0.25, len(visits))),
        notice_days=notice.cast(pl.Int64),
        minute=pl.Series(OPENS_AT_MINUTE + rng.integers(9 * 60, size=len(visits))),
    )


def _add_moves(rng: Generator, visits: pl.DataFrame, day_count: int) -> pl.DataFrame:
    moved = visits.filter(called_off="rescheduled")
    successors = moved.with_columns(
        replaces="number",
        number=len(visits) + pl.int_range(pl.len()),
        old_day_number="day_number",
        day_number=(pl.col("day_number") + rng.integers(2, 16, len(moved))).clip(0, day_count - 1),
        called_off=pl.lit(None, pl.String),
    )
    return pl.concat([visits, successors], how="diagonal")


def _place_in_slots(
    rng: Generator, visits: pl.DataFrame, clinics: pl.DataFrame, days: list[date]
) -> pl.DataFrame:
    def at(day: pl.Expr, minute: pl.Expr) -> pl.Expr:
        return day.cast(pl.Datetime("us")) + pl.duration(minutes=minute)

    def days_before(day: pl.Expr, count: str) -> pl.Expr:
        return at(day - pl.duration(days=count), pl.col("minute"))

    calendar = pl.lit(pl.Series(days))
    visits = visits[rng.permutation(len(visits))].with_columns(
        day=calendar.gather("day_number"), place=pl.int_range(pl.len()).over("site", "day_number")
    )
    visits = visits.with_columns(providers=pl.col("place").max().over("site") // SLOTS_A_DAY + 1)
    # Stepping by 7, which shares no factor with the number of slots, spreads a quiet day out.
    slot = (pl.col("place") // pl.col("providers") * 7 + pl.col("day_number")) % SLOTS_A_DAY
    visits = visits.with_columns(
        start=at(pl.col("day"), OPENS_AT_MINUTE + slot * SLOT_MINUTES),
        doctor=pl.col("site") * 31 + pl.col("place") % pl.col("providers"),
    )
    booked_at = (
        pl.when("walk_in")
        .then(pl.col("start") - timedelta(minutes=10))
        .when(pl.col("replaces").is_not_null())
        .then(days_before(calendar.gather("old_day_number"), "notice_days"))
        .otherwise(days_before(pl.col("day"), "lead_days"))
    )
    starts, ends = (
        pl.lit(pl.Series(p)) for p in (world.FAMILY_NAME_STARTS, world.FAMILY_NAME_ENDS)
    )
    doctor = pl.col("doctor")
    visits = visits.with_columns(
        booked_at=booked_at,
        called_off_at=pl.max_horizontal(
            days_before(pl.col("day"), "notice_days"), booked_at + timedelta(minutes=30)
        ),
        provider="Dr " + starts.gather(doctor % starts.len()) + ends.gather(doctor % ends.len()),
    )
    visits = visits.hstack(clinics[visits["site"]])
    return visits.join(make_visit_types(), ["specialty", "type_number"], maintain_order="left")


def with_usual_provider(visits: pl.DataFrame) -> pl.DataFrame:
    """Whoever a patient was first booked with, so that it tells nothing of later visits."""
    first = pl.col("provider").sort_by("booked_at", "number").first()
    return visits.with_columns(usual_provider=first.over("patient"))


def miss_log_odds() -> pl.Expr:
    lead_days = (pl.col("start") - pl.col("booked_at")).dt.total_days()
    habit = pl.when(pl.col("day") < pl.col("habit_changes")).then("habit").otherwise("later_habit")
    return pl.sum_horizontal(
        pl.lit(-2.35),
        *("clinic_effect", "type_effect", "patient_effect", habit),
        pl.col("lead_effect") * ((lead_days + 1) / 12).log(),
        pl.col("early_effect") * (pl.col("start").dt.hour() < 9),
        pl.col("distance_effect") * (pl.col("distance_km") / 6).log(),
        0.2 * pl.col("day").dt.weekday().is_in([1, 5]),
        0.3 * pl.col("replaces").is_not_null(),
        -0.3 * pl.col("uses_portal"),
        0.15 * (pl.col("day").dt.ordinal_day() * 2 * np.pi / 365).cos(),
    )


def play_out(rng: Generator, visits: pl.DataFrame) -> pl.DataFrame:
    """Each visit's `fate` if nobody calls about it, and when each part of that happens."""

    def draw() -> pl.Expr:
        return pl.lit(pl.Series(rng.random(len(visits))))

    start, how, is_online = pl.col("start"), draw(), pl.col("uses_portal") & ~pl.col("walk_in")
    risk = 1 / (1 + (-miss_log_odds()).exp())
    missed = (draw() < risk) & ~pl.col("walk_in")
    visits = visits.with_columns(
        risk=risk,
        would_miss=missed & pl.col("called_off").is_null(),
        fate=pl.coalesce(
            "called_off",
            pl.when(missed & (how < 0.72)).then(pl.lit("no_show")),
            pl.when(missed & (how < 0.76)).then(pl.lit("late_not_seen")),
            pl.when(missed).then(pl.lit("cancelled")),
            pl.when(~pl.col("walk_in") & (how < 0.04 + risk / 3)).then(pl.lit("attended_late")),
            pl.when(how > 0.995).then(pl.lit("left_unseen")),
            pl.lit("attended"),
        ),
        first_visit=pl.col("visit_type").is_in(["New patient", "Intake", "Assessment"]),
        video=pl.col("visit_type").is_in(["Phone consultation", "Video visit"]),
        copay=pl.col("insurance").replace_strict({"commercial": 25, "self_pay": 90}, default=0),
        portal_login_at=pl.when(is_online & (draw() < 0.5)).then("booked_at"),
        bounced_at=pl.when(draw() < risk / 20).then("booked_at"),
        confirms=is_online
        & (draw() < pl.when(missed).then(CONFIRM_IF_MISSING).otherwise(CONFIRM_IF_COMING)),
        booked_via=pl.when(is_online & (draw() < 0.6))
        .then(pl.lit("portal"))
        .when(~pl.col("walk_in") & (draw() < 0.6))
        .then(pl.lit("phone"))
        .otherwise(pl.lit("desk")),
    )
    fate, in_good_time = pl.col("fate"), pl.col("called_off").is_not_null()
    last_minute = start - pl.duration(minutes=(20 + draw() * 160).cast(pl.Int64))
    minutes_late = pl.when(fate.str.contains("late")).then(10 + draw() * 30).otherwise(draw() * -20)
    confirmed_at = start - pl.duration(days=(1 + draw() * DAYS_TO_CONFIRM).cast(pl.Int64))
    return visits.with_columns(
        changed_at=pl.when(in_good_time)
        .then("called_off_at")
        .when(fate == "cancelled")
        .then(last_minute),
        arrived_at=pl.when(~fate.is_in(["no_show", "cancelled", "rescheduled"])).then(
            start + pl.duration(minutes=minutes_late.cast(pl.Int64))
        ),
        confirmed_at=pl.when("confirms", ~in_good_time, confirmed_at > pl.col("booked_at")).then(
            confirmed_at
        ),
    )


def risk_at(now: pl.Expr) -> pl.Expr:
    """The true risk without a call, once it is known whether the patient has confirmed by then."""
    risk, start = pl.col("risk"), pl.col("start")
    chances = (start - timedelta(days=days + 1) for days in range(DAYS_TO_CONFIRM))
    gone = pl.mean_horizontal(each.is_between("booked_at", now, "none") for each in chances)
    if_missing, if_coming = (
        pl.when(pl.col("confirmed_at") < now)
        .then(share)
        .otherwise(1 - share * gone * pl.col("uses_portal"))
        for share in (CONFIRM_IF_MISSING, CONFIRM_IF_COMING)
    )
    return risk * if_missing / (risk * if_missing + (1 - risk) * if_coming)


def as_shown_at(visits: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The visits as the scheduling system would show them at `now`, on the local clock."""

    def if_past(name: str) -> pl.Expr:
        return pl.when(pl.col(name) < now).then(name)

    start, in_good_time = pl.col("start"), pl.col("called_off").is_not_null()
    by = pl.when(in_good_time).then("called_off_by").otherwise(pl.lit("patient"))
    return visits.filter(pl.col("booked_at") < now).with_columns(
        if_past("changed_at"),
        if_past("confirmed_at"),
        arrived_at=pl.when(start < now).then("arrived_at"),
        changed_by=pl.when(pl.col("changed_at") < now).then(by),
        status=pl.when(pl.coalesce("changed_at", start) < now)
        .then("fate")
        .otherwise(pl.lit("booked")),
    )
