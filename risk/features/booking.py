"""This booking, and the patient's other bookings."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title
from django.utils.translation import ngettext

from risk.features.declaration import Family, Values, as_given, category, days_between, topic
from risk.features.ledger import Ledger
from risk.history import PERIOD, History, as_known
from scheduling.statuses import CAME


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    standing = history.of_whole_person(history.standing("patient", "day", "day_end"))
    made = history.of_whole_person(
        history.diary.select("patient", "booked_on", *PERIOD, begins="booked_at")
    )
    newest = Ledger(visits, made.drop_nulls("begins").sort("begins"), ["patient"]).latest(
        3, "begins"
    )
    came = history.closed.filter(pl.col("status").is_in(CAME))
    seen = history.of_whole_person(came.select("patient", *PERIOD, booked_on="day"))
    moves = history.outcomes.select(*PERIOD, replaces="appointment", moved_by="changed_by")
    stands, one = pl.col("stands"), pl.lit(1)
    return [
        # A past visit with no outcome is unknown, not pending.
        Ledger(visits, standing, ["patient"]).totals(within_days=0, pending=stands),
        Ledger(visits, standing, ["patient", "day"]).totals(that_day=stands),
        Ledger(visits, made, ["patient", "booked_on"]).totals(made_together=one),
        Ledger(visits, seen, ["patient", "booked_on"]).totals(seen_when_booked=one),
        visits.select(
            booked_since=pl.sum_horizontal(pl.col("booked_at") < each for each in newest)
        ),
        as_known(visits, moves, ["replaces"]),
        visits.select(local_booked_at=history.clocks.wall_time(pl.col("booked_at"))),
    ]


def _besides_this(count: str) -> pl.Expr:
    return pl.col(count) - pl.col("booked_on").is_not_null().cast(pl.Int32)


def _if_booking_date_known(value: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("booked_on").is_not_null()).then(value)


@topic(
    title("How far ahead it was booked"),
    lead_days=pl.col("lead_days"),
    days_ahead=days_between(pl.col("today"), pl.col("day")),
)
def lead_time(values: Values) -> str | None:
    days = int(values["lead_days"] or 0)
    if days < 7:
        return None
    if days < 21:
        return _("Booked %d days ahead") % days
    return _("Booked %d weeks ahead") % round(days / 7)


@topic(
    title("Other bookings"),
    other_bookings=_besides_this("pending"),
    others_that_day=_besides_this("that_day"),
    booked_since=pl.col("booked_since"),
)
def other_bookings(values: Values) -> str | None:
    if values["others_that_day"]:
        return _("Has another appointment on the same day")
    count = int(values["other_bookings"])
    text = ngettext("Has %d other appointment booked", "Has %d other appointments booked", count)
    return text % count if count else None


@topic(
    title("How it was booked"),
    booked_together=_if_booking_date_known(pl.col("made_together") - 1),
    booked_at_visit=_if_booking_date_known(pl.col("seen_when_booked") > 0),
    booking_hour=pl.col("local_booked_at").dt.hour() + pl.col("local_booked_at").dt.minute() / 60,
    booking_weekday=pl.col("booked_on").dt.weekday().cast(pl.String),
    # A return visit "in four weeks" is often booked by staff rather than asked for.
    booked_whole_weeks_ahead=pl.col("lead_days") % 7 == 0,
    booked_via=as_given(category("booked_via")),
)
def how_booked(values: Values) -> str | None:
    if values["booked_together"]:
        return _("One of several appointments booked on one day")
    return _("Booked on the day of an earlier visit") if values["booked_at_visit"] else None


@topic(title("Whether it was moved"), moved=pl.col("moved"), moved_by=pl.col("moved_by"))
def moved(values: Values) -> str | None:
    if values["moved_by"] == "clinic":
        return _("The clinic moved this appointment")
    return _("This appointment was moved from another time") if values["moved"] else None


@topic(
    title("The kind of visit"),
    visit_type=as_given(pl.col("visit_type")),
    duration_minutes=as_given(pl.col("duration_minutes")),
    first_visit=as_given(pl.col("first_visit")),
    video=as_given(pl.col("video")),
)
def kind_of_visit(values: Values) -> str | None:
    if values["visit_type"]:
        return _("Visits like this one (%s) are missed more often") % str(values["visit_type"])
    if values["first_visit"]:
        return _("A new-patient visit")
    return _("A video or phone visit") if values["video"] else None


@topic(title("Their own doctor"), own_doctor=category("provider") == category("usual_provider"))
def continuity(values: Values) -> str | None:
    return _("Not with their usual provider") if values["own_doctor"] == 0 else None


TOPICS = [lead_time, other_bookings, how_booked, moved, kind_of_visit, continuity]
FAMILY = Family("booking", title("This booking"), "booking", TOPICS, gather)
