"""The people whom the patient lives with."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title

from risk.features.declaration import Family, Values, rising, topic
from risk.features.ledger import Ledger
from risk.features.rates import smoothed_rate, tally
from risk.history import PERIOD, History, join_facts

CLINIC_RATE = pl.col("clinic_miss_rate")


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    labelled = history.closed.drop_nulls("missed").select("patient", "missed", *PERIOD)
    members = history.patients.select("patient", "household", *PERIOD).drop_nulls("household")
    past = join_facts(labelled, members, "patient")
    return [
        tally(Ledger(visits, past, ["household"]), "household"),
        tally(Ledger(visits, past, ["household", "patient"]), "own"),
    ]


def _of_others(count: str) -> pl.Expr:
    return pl.col(f"household_{count}") - pl.col(f"own_{count}")


@topic(
    title("The household's misses"),
    household_excess=rising(
        pl.when(pl.col("household").is_not_null()).then(
            smoothed_rate(_of_others("misses"), _of_others("visits"), CLINIC_RATE) - CLINIC_RATE
        )
    ),
)
def others_at_home(values: Values) -> str | None:
    # No figures: they are about other patients.
    is_higher = (values["household_excess"] or 0) > 0
    return _("The household may find it hard to get to appointments") if is_higher else None


FAMILY = Family("household", title("Household"), "patient", [others_at_home], gather)
