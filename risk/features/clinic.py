"""The clinic, and how its recent weeks went."""

import polars as pl
from django.utils.translation import gettext as _

from risk.features.declaration import Family, Values, topic
from risk.features.ledger import Ledger
from risk.history import PERIOD, History

RECENT_DAYS = 90
# A booking made later than this never meets a nightly list, and is seldom missed.
SCORABLE_LEAD_DAYS = 2
# Where a clinic with no history starts, and how many visits that guess is worth.
STARTING_RATE = 0.15
PRIOR_VISITS = 10


def booked_ahead() -> pl.Expr:
    return pl.col("lead_days").fill_null(SCORABLE_LEAD_DAYS) >= SCORABLE_LEAD_DAYS


def smoothed_rate(misses: pl.Expr, visits: pl.Expr, prior: pl.Expr | float) -> pl.Expr:
    """The mean of a Beta posterior."""
    return (misses + PRIOR_VISITS * prior) / (visits + PRIOR_VISITS)


def gather(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    past = history.closed.filter(booked_ahead(), pl.col("missed").is_not_null())
    # A late cancellation counts with the rest of its day, or the coming day would look dire.
    past = past.select("clinic", "missed", "day_end", *PERIOD).with_columns(
        known_from=pl.min_horizontal("known_until", pl.max_horizontal("known_from", "day_end"))
    )
    recent = Ledger(visits, past, ["clinic"]).totals(
        RECENT_DAYS, clinic_visits=pl.lit(1), clinic_misses=pl.col("missed")
    )
    booked = Ledger(visits, history.standing("clinic", "day"), ["clinic", "day"])
    return recent.hstack(booked.totals(booked_that_day=pl.col("stands")))


@topic(
    clinic=pl.col("clinic").cast(pl.String),
    clinic_miss_rate=smoothed_rate(pl.col("clinic_misses"), pl.col("clinic_visits"), STARTING_RATE),
    clinic_visits=pl.col("clinic_visits"),
)
def this_clinic(values: Values) -> str | None:
    if values["clinic_visits"] < 5 * PRIOR_VISITS:
        return None
    return _("About %(share)d%% of advance bookings at this clinic are missed") % {
        "share": round(100 * values["clinic_miss_rate"])
    }


@topic(booked_that_day=pl.col("booked_that_day"))
def load(values: Values) -> None:
    """How full the clinic's diary is gives a caller nothing to talk about."""


FAMILY = Family("clinic", [this_clinic, load], gather)
