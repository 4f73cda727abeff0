"""This booking, and the patient's other bookings."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from risk.features.declaration import Family, Values, days_between, topic
from risk.features.ledger import Ledger
from risk.history import PERIOD, History
from scheduling.statuses import CAME


def gather(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    standing = history.of_whole_person(history.standing("patient", "day", "day_end"))
    made = history.of_whole_person(history.diary.select("patient", "booked_on", *PERIOD))
    came = history.closed.filter(pl.col("status").is_in(CAME))
    seen = history.of_whole_person(came.select("patient", *PERIOD, booked_on="day"))
    stands, one = pl.col("stands"), pl.lit(1)
    return pl.concat(
        [
            # A past visit with no outcome is unknown, not pending.
            Ledger(visits, standing, ["patient"]).totals(within_days=0, pending=stands),
            Ledger(visits, standing, ["patient", "day"]).totals(that_day=stands),
            Ledger(visits, made, ["patient", "booked_on"]).totals(made_together=one),
            Ledger(visits, seen, ["patient", "booked_on"]).totals(seen_when_booked=one),
        ],
        how="horizontal",
    )


def _besides_this(count: str) -> pl.Expr:
    return pl.col(count) - pl.col("booked_on").is_not_null().cast(pl.Int32)


def _if_booking_date_known(value: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("booked_on").is_not_null()).then(value)


@topic(lead_days=pl.col("lead_days"), days_ahead=days_between(pl.col("today"), pl.col("day")))
def lead_time(values: Values) -> str | None:
    days = values["lead_days"]
    if days is None or days < 7:
        return None
    if days < 21:
        return _("Booked %d days ahead") % int(days)
    return _("Booked %d weeks ahead") % round(float(days) / 7)


@topic(other_bookings=_besides_this("pending"), others_that_day=_besides_this("that_day"))
def other_bookings(values: Values) -> str | None:
    if values["others_that_day"]:
        return _("Has another appointment on the same day")
    count = int(values["other_bookings"])
    text = ngettext("Has %d other appointment booked", "Has %d other appointments booked", count)
    return text % count if count else None


@topic(
    booked_together=_if_booking_date_known(pl.col("made_together") - 1),
    booked_at_visit=_if_booking_date_known(pl.col("seen_when_booked") > 0),
    booking_hour=pl.col("local_booked_at").dt.hour(),
    booking_weekday=pl.col("booked_on").dt.weekday().cast(pl.String),
    booked_via=pl.col("booked_via").str.to_lowercase(),
)
def how_booked(values: Values) -> str | None:
    if values["booked_together"]:
        return _("One of several appointments booked on one day")
    return _("Booked on the day of an earlier visit") if values["booked_at_visit"] else None


@topic(moved=pl.col("moved"))
def moved(values: Values) -> str | None:
    return _("This appointment was moved from another time") if values["moved"] else None


@topic(visit_type=pl.col("visit_type"), duration_minutes=pl.col("duration_minutes"))
def kind_of_visit(values: Values) -> str | None:
    if not values["visit_type"]:
        return None
    return _("“%s” visits are missed more often") % str(values["visit_type"])


FAMILY = Family("booking", [lead_time, other_bookings, how_booked, moved, kind_of_visit], gather)
