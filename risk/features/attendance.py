"""The patient's past visits."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from risk.features.clinic import booked_ahead, smoothed_rate
from risk.features.declaration import Family, Values, days_between, topic
from risk.features.ledger import Ledger
from risk.history import PERIOD, History
from scheduling.statuses import CALLED_OFF, CAME

LAST = 10
YEAR = 365


def gather(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    status, missed = pl.col("status"), pl.col("missed")
    past = history.closed.select(
        *("patient", "clinic", "day", "begins", "day_end", "missed", "short_notice", *PERIOD),
        counted=missed.is_not_null(),
        ahead=booked_ahead(),
        came=status.is_in(CAME),
        late=status.is_in(["attended_late", "late_not_seen"]),
        gave_notice=status.is_in(CALLED_OFF)
        & (pl.col("changed_by") == "patient")
        & ~pl.col("short_notice"),
    )
    past = history.of_whole_person(past).sort("begins", "missed", "known_from")
    counted, ahead = pl.col("counted"), pl.col("ahead")

    ever = Ledger(visits, past, ["patient"])
    labelled = Ledger(visits, past.filter(counted), ["patient"])
    outcomes = labelled.latest(LAST, "missed")
    last_came = Ledger(visits, past.filter("came"), ["patient"]).latest(1, "day")[0]
    last_missed = Ledger(visits, past.filter(missed), ["patient"]).latest(1, "day")[0]
    return pl.concat(
        [
            ever.totals(
                visits=counted,
                misses=missed,
                advance_visits=counted & ahead,
                advance_misses=missed & ahead,
                late_cancellations=pl.col("short_notice"),
                timely_cancellations=pl.col("gave_notice"),
                late_arrivals=pl.col("late"),
            ),
            ever.totals(YEAR, visits_this_year=counted, misses_this_year=missed),
            Ledger(visits, past, ["patient", "clinic"]).totals(visits_here=pl.col("came")),
            pl.DataFrame({f"missed_{back}": each for back, each in enumerate(outcomes, start=1)}),
            pl.DataFrame({"last_came": last_came, "last_missed": last_missed}),
        ],
        how="horizontal",
    )


def _of_last(count: int) -> list[pl.Expr]:
    return [pl.col(f"missed_{back}") for back in range(1, count + 1)]


def _rate(misses: str, visits: str) -> pl.Expr:
    return smoothed_rate(pl.col(misses), pl.col(visits), pl.col("clinic_miss_rate"))


@topic(
    miss_rate=_rate("advance_misses", "advance_visits"),
    miss_rate_this_year=_rate("misses_this_year", "visits_this_year"),
    misses=pl.col("misses"),
    kept=pl.col("visits") - pl.col("misses"),
    advance_kept=pl.col("advance_visits") - pl.col("advance_misses"),
    missed_last=pl.col("missed_1"),
    missed_of_last_3=pl.sum_horizontal(_of_last(3)),
    missed_of_last_10=pl.sum_horizontal(_of_last(LAST)),
    days_since_miss=days_between(pl.col("last_missed"), pl.col("today")),
)
def track_record(values: Values) -> str | None:
    visits, misses = int(values["misses"] + values["kept"]), int(values["missed_of_last_10"])
    if not visits:
        return _("No earlier visits on record") if values["has_own_id"] else None
    if not misses:
        return _("Few earlier visits on record") if visits < 3 else None
    if misses == 1 and values["missed_last"]:
        return _("Missed their last appointment")
    counts = {"misses": misses, "visits": min(visits, LAST)}
    return _("Missed %(misses)d of their last %(visits)d appointments") % counts


@topic(
    late_cancellations=pl.col("late_cancellations"),
    timely_cancellations=pl.col("timely_cancellations"),
)
def cancelling(values: Values) -> str | None:
    count = int(values["late_cancellations"] + values["timely_cancellations"])
    text = ngettext(
        "Has cancelled or moved %d appointment", "Has cancelled or moved %d appointments", count
    )
    return text % count if count else None


@topic(late_arrivals=pl.col("late_arrivals"))
def lateness(values: Values) -> str | None:
    count = int(values["late_arrivals"])
    text = ngettext("Arrived late for %d visit", "Arrived late for %d visits", count)
    return text % count if count else None


@topic(
    days_since_visit=days_between(pl.col("last_came"), pl.col("today")),
    came_since_booking=pl.col("last_came") > pl.col("booked_on"),
    visits_here=pl.col("visits_here"),
)
def recency(values: Values) -> str | None:
    days = values["days_since_visit"]
    if days is None:
        return None
    if not values["visits_here"]:
        return _("First visit to this clinic")
    if values["came_since_booking"]:
        return _("Has been seen since this was booked")
    return _("Last seen %d months ago") % (days // 30) if days >= 90 else None


FAMILY = Family("history", [track_record, cancelling, lateness, recency], gather)
