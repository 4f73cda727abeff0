"""The clinic and provider, and how their recent weeks went."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title

from risk.features.declaration import Family, Values, kept_aside, rising, topic
from risk.features.ledger import Ledger
from risk.features.rates import PRIOR_VISITS, booked_ahead, rate, tally
from risk.history import PERIOD, History

RECENT_DAYS = 90
# Where a clinic with no history starts.
STARTING_RATE = 0.15
CLINIC_RATE = rate("clinic", STARTING_RATE)
# Staff fill a session from a waiting list in a burst. Patients who ask come one by one.
BATCHES = {"booked_in_minute": "1m", "booked_in_batch": "10m", "booked_in_hour": "1h"}


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    past = history.closed.filter(pl.col("missed").is_not_null())
    # A late cancellation counts with the rest of its day, or the coming day would look dire.
    past = past.select(
        "clinic", "provider", "booked_on", "missed", "day_end", *PERIOD, ahead=booked_ahead()
    ).with_columns(
        known_from=pl.min_horizontal("known_until", pl.max_horizontal("known_from", "day_end"))
    )
    past, last_minute = past.filter("ahead"), past.filter(~pl.col("ahead"))
    return [
        tally(Ledger(visits, past, ["clinic"]), "clinic", RECENT_DAYS),
        tally(Ledger(visits, past, ["clinic", "provider"]), "provider", RECENT_DAYS),
        tally(Ledger(visits, past, ["clinic", "booked_on"]), "cohort", RECENT_DAYS),
        tally(Ledger(visits, last_minute, ["clinic"]), "last_minute", RECENT_DAYS),
        *(_batch_size(history, visits, name, span) for name, span in BATCHES.items()),
    ]


def _batch_size(history: History, visits: pl.DataFrame, name: str, span: str) -> pl.DataFrame:
    batch = pl.col("booked_at").dt.truncate(span)
    bookings = history.diary.select("clinic", "day", *PERIOD, batch=batch)
    ledger = Ledger(visits.with_columns(batch=batch), bookings, ["clinic", "day", "batch"])
    return ledger.totals(size=pl.lit(1)).rename({"size": name})


@topic(
    title("The clinic"),
    clinic=pl.col("clinic").cast(pl.String),
    specialty=pl.col("specialty"),
    clinic_miss_rate=rising(CLINIC_RATE),
    last_minute_excess=rate("last_minute", CLINIC_RATE) - CLINIC_RATE,
    clinic_visits=kept_aside(pl.col("clinic_visits")),
)
def this_clinic(values: Values) -> str | None:
    if values["clinic_visits"] < 5 * PRIOR_VISITS:
        return None
    share = round(100 * float(values["clinic_miss_rate"]))
    return _("About %d%% of advance bookings at this clinic are missed") % share


@topic(
    title("The provider's recent miss rate"),
    provider_excess=rising(
        pl.when(pl.col("provider").is_not_null()).then(rate("provider", CLINIC_RATE) - CLINIC_RATE)
    ),
)
def this_provider(values: Values) -> str | None:
    is_higher = (values["provider_excess"] or 0) > 0
    return _("Visits with this provider have been missed more often lately") if is_higher else None


@topic(
    title("The clinic's other bookings"),
    **{name: pl.when(pl.col("booked_at").is_not_null()).then(name) for name in BATCHES},
    cohort_excess=rising(rate("cohort", CLINIC_RATE) - CLINIC_RATE),
)
def other_patients(values: Values) -> str | None:
    if (values["cohort_excess"] or 0) > 0.03:
        return _("Other bookings made on the same day were often missed")
    return None


FAMILY = Family(
    "clinic", title("Clinic"), "booking", [this_clinic, this_provider, other_patients], gather
)
