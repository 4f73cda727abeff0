"""When the visit is, on the clinic's own clock."""

import polars as pl
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _

from risk.features.declaration import Family, Values, topic


@topic(weekday=pl.col("day").dt.weekday().cast(pl.String))
def weekday(values: Values) -> str:
    return _("%s appointments are missed more often") % WEEKDAYS[int(values["weekday"]) - 1]


@topic(hour=pl.col("local_start").dt.hour())
def time_of_day(values: Values) -> str | None:
    if values["hour"] is None:
        return None
    return _("Appointments around %02d:00 are missed more often") % int(values["hour"])


FAMILY = Family("calendar", [weekday, time_of_day])
