"""When the visit is, on the clinic's own clock and calendar."""

from contextlib import suppress
from datetime import date, timedelta

import holidays
import polars as pl
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title
from hijridate import Gregorian

from risk.features.declaration import Family, Values, topic
from risk.history import History

RAMADAN = 9
# Far enough to reach over a weekend.
NEAR_DAYS = (1, 2, 3)


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    place = ["country", "region", "observes_ramadan"]
    asked = visits.select("clinic", "day").join(
        history.clinics.select("clinic", *place), "clinic", maintain_order="left"
    )
    days = asked.select(*place, "day").unique()
    calendars = {
        (country, region): holidays.country_holidays(country, region)
        for country, region in days.select("country", "region")
        .drop_nulls("country")
        .unique()
        .rows()
    }
    flags = [
        (
            *_near_holiday(day, calendars.get((country, region))),
            _is_ramadan(day) if observes else None,
        )
        for country, region, observes, day in days.rows()
    ]
    names = ["on_holiday", "before_holiday", "after_holiday", "in_ramadan"]
    days = days.hstack(pl.DataFrame(flags, dict.fromkeys(names, pl.Boolean), orient="row"))
    found = asked.join(days, [*place, "day"], "left", nulls_equal=True, maintain_order="left")
    return [found.select(names)]


def _near_holiday(day: date, calendar: holidays.HolidayBase | None) -> list[bool | None]:
    if calendar is None:
        return [None] * 3
    return [
        day in calendar,
        *(any(day + timedelta(way * n) in calendar for n in NEAR_DAYS) for way in (1, -1)),
    ]


def _is_ramadan(day: date) -> bool | None:
    with suppress(OverflowError):  # The Umm al-Qura tables cover 1924 to 2077.
        return Gregorian.fromdate(day).to_hijri().month == RAMADAN
    return None


@topic(title("Day of the week"), weekday=pl.col("day").dt.weekday().cast(pl.String))
def weekday(values: Values) -> str:
    return _("%s appointments are missed more often") % WEEKDAYS[int(values["weekday"]) - 1]


@topic(title("Time of day"), hour=pl.col("hour"))
def time_of_day(values: Values) -> str | None:
    if values["hour"] is None:
        return None
    return _("Appointments around %02d:00 are missed more often") % int(values["hour"])


@topic(
    title("Public holidays"),
    on_holiday=pl.col("on_holiday"),
    before_holiday=pl.col("before_holiday"),
    after_holiday=pl.col("after_holiday"),
)
def holiday(values: Values) -> str | None:
    if values["on_holiday"]:
        return _("Falls on a public holiday")
    if values["before_holiday"]:
        return _("Just before a public holiday")
    return _("Just after a public holiday") if values["after_holiday"] else None


@topic(title("Ramadan"), in_ramadan=pl.col("in_ramadan"))
def ramadan(values: Values) -> str | None:
    return _("Falls in Ramadan") if values["in_ramadan"] else None


TOPICS = [weekday, time_of_day, holiday, ramadan]
FAMILY = Family("calendar", title("Calendar"), "booking", TOPICS, gather)
