"""Who the patient is. Sex and ethnicity are deliberately absent."""

import polars as pl
from django.utils.translation import gettext as _

from risk.features.declaration import Family, Values, days_between, topic
from risk.history import PERIOD, History, known_at

OLDEST = 130


def gather(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    asked = visits.select("patient", "moment").with_row_index()
    known = asked.join(history.patients, "patient").filter(known_at(pl.col("moment")))
    details = asked.select("index").join(known, "index", "left", maintain_order="left")
    return details.drop(*asked.columns, *PERIOD)


def _age() -> pl.Expr:
    years = (days_between(pl.col("birth_date"), pl.col("day")) + 0.75) // 365.25
    # Placeholder birth dates such as 1900-01-01 are common.
    is_real = years.is_between(0, OLDEST) & (pl.col("birth_date").dt.year() > 1900)
    return pl.coalesce(pl.when(is_real).then(years), "age")


@topic(age=_age())
def age(values: Values) -> str | None:
    if values["age"] is None:
        return None
    return _("Patients around this age (%d) miss more often") % int(values["age"])


@topic(has_own_id=pl.col("has_own_id"))
def identified(values: Values) -> None:
    """Tells a new patient from a visit that names no patient."""


FAMILY = Family("patient", [age, identified], gather)
