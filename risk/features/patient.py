"""Who the patient is. Sex and ethnicity are deliberately absent."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title

from risk.features.declaration import (
    Family,
    Values,
    as_given,
    category,
    days_between,
    kept_aside,
    topic,
)

OLDEST = 130


def _age() -> pl.Expr:
    years = (days_between(pl.col("birth_date"), pl.col("day")) + 0.75) // 365.25
    # Placeholder birth dates such as 1900-01-01 are common.
    is_real = years.is_between(0, OLDEST) & (pl.col("birth_date").dt.year() > 1900)
    return pl.coalesce(pl.when(is_real).then(years), "age")


@topic(title("Age"), age=_age(), has_own_id=kept_aside(pl.col("has_own_id")))
def age(values: Values) -> str | None:
    if values["age"] is None:
        return None
    return _("Patients around this age (%d) miss more often") % int(values["age"])


@topic(
    title("Insurance and cost"),
    insurance=as_given(category("insurance")),
    copay=as_given(pl.col("copay")),
)
def cost(values: Values) -> str | None:
    if values["copay"]:
        return _("There is a charge for the visit: ask about cost")
    return _("Patients with cover like theirs miss more often") if values["insurance"] else None


@topic(
    title("Language"),
    language=as_given(category("language")),
    interpreter=as_given(pl.col("interpreter")),
)
def language(values: Values) -> str | None:
    if values["interpreter"]:
        return _("Needs an interpreter")
    return (
        _("Preferred language: %s") % str(values["language"]).title()
        if values["language"]
        else None
    )


@topic(title("Where they live"), deprivation=as_given(pl.col("deprivation")))
def neighbourhood(values: Values) -> str | None:
    if values["deprivation"] is None:
        return _("Their address is missing or was not recognised")
    return _("Patients from similar areas miss more often")


@topic(title("Distance"), distance_km=as_given(pl.col("distance_km")))
def distance(values: Values) -> str | None:
    km = round(float(values["distance_km"] or 0))
    return _("Lives %d km away: ask about transport") % km if km >= 5 else None


TOPICS = [age, cost, language, neighbourhood, distance]
FAMILY = Family("patient", title("The patient"), "patient", TOPICS)
