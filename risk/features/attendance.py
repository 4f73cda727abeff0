"""The patient's past visits."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title
from django.utils.translation import ngettext

from risk.features.declaration import (
    Family,
    Feature,
    Values,
    days_between,
    kept_aside,
    rising,
    topic,
)
from risk.features.ledger import Ledger
from risk.features.rates import booked_ahead, rate, smoothed_rate, tally
from risk.history import PERIOD, History
from scheduling.statuses import CALLED_OFF, CAME

LAST = 10
MONTHS = (3, 6, 12, 24)
CLINIC_RATE = pl.col("clinic_miss_rate")


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    status, missed = pl.col("status"), pl.col("missed")
    past = history.closed.select(
        *("patient", "clinic", "day", "begins", "day_end", "missed", "short_notice", *PERIOD),
        ahead=booked_ahead(),
        came=status.is_in(CAME),
        late=status.is_in(["attended_late", "late_not_seen"]),
        minutes_late=(pl.col("arrived_at") - pl.col("start")).dt.total_minutes().clip(-60, 60),
        gave_notice=status.is_in(CALLED_OFF)
        & (pl.col("changed_by") == "patient")
        & ~pl.col("short_notice"),
    )
    past = history.of_whole_person(past).sort("begins", "missed", "known_from")

    def ledger(which: pl.Expr, *also_by: str) -> Ledger:
        return Ledger(visits, past.filter(which), ["patient", *also_by])

    labelled = ledger(missed.is_not_null())
    outcomes = {f"missed_{n}": each for n, each in enumerate(labelled.latest(LAST, "missed"), 1)}
    return [
        tally(labelled, "all"),
        tally(ledger(missed.is_not_null() & pl.col("ahead")), "advance"),
        *(tally(labelled, f"months_{months}", months * 365 // 12) for months in MONTHS),
        ledger(pl.lit(True)).totals(
            late_cancellations=pl.col("short_notice"),
            timely_cancellations=pl.col("gave_notice"),
            late_arrivals=pl.col("late"),
            arrivals=pl.col("minutes_late").is_not_null(),
            minutes_late=pl.col("minutes_late"),
        ),
        ledger(pl.col("came"), "clinic").totals(visits_here=pl.lit(1)),
        pl.DataFrame(outcomes).with_columns(
            counts_cancellations=history.policy.counts_short_notice
        ),
        ledger(pl.col("came")).latest(1, "day")[0].to_frame("last_came"),
        pl.DataFrame({f"miss_{n}": day for n, day in enumerate(ledger(missed).latest(3, "day"))}),
    ]


def _above_clinic(miss_rate: pl.Expr) -> Feature:
    """Smoothed rates all move with the clinic's. Taking it out leaves what is the patient's own."""
    return rising(miss_rate - CLINIC_RATE)


def may_have_cancelled(values: Values) -> bool:
    """Whether some of the patient's misses could be late cancellations."""
    return bool(values["late_cancellations"] and values["counts_cancellations"])


def _last(count: int) -> list[pl.Expr]:
    """Newest first."""
    return [pl.col(f"missed_{back}") for back in range(1, count + 1)]


def _as_letters(count: int) -> pl.Expr:
    letters = (each.replace_strict({True: "M", False: "K"}, default="-") for each in _last(count))
    return pl.concat_str(letters)


def _as_binary_fraction(count: int) -> pl.Expr:
    """Each sequence gets its own number, and those that end alike lie close together."""
    return pl.sum_horizontal(each * 0.5**back for back, each in enumerate(_last(count), start=1))


def _markov_estimate() -> pl.Expr:
    """How often a miss followed, when the visit before went as their last one did."""
    outcomes = _last(LAST)
    alike = [before == outcomes[0] for before in outcomes[1:]]
    misses = pl.sum_horizontal(was & after for was, after in zip(alike, outcomes, strict=False))
    return smoothed_rate(misses, pl.sum_horizontal(alike), rate("all", CLINIC_RATE))


@topic(
    title("Past misses"),
    miss_rate=kept_aside(rate("advance", CLINIC_RATE)),
    lifetime_miss_rate=kept_aside(rate("all", CLINIC_RATE)),
    advance_excess=_above_clinic(rate("advance", CLINIC_RATE)),
    lifetime_excess=_above_clinic(rate("all", CLINIC_RATE)),
    **{f"excess_{n}_months": _above_clinic(rate(f"months_{n}", CLINIC_RATE)) for n in MONTHS},
    **{f"visits_{n}_months": pl.col(f"months_{n}_visits") for n in MONTHS},
    misses=rising(pl.col("all_misses")),
    kept=pl.col("all_visits") - pl.col("all_misses"),
    advance_kept=pl.col("advance_visits") - pl.col("advance_misses"),
    missed_last=pl.col("missed_1"),
    missed_of_last_10=rising(pl.sum_horizontal(_last(LAST))),
    share_of_last_10=rising(pl.mean_horizontal(_last(LAST))),
    last_3=_as_letters(3),
    **{f"last_{count}": rising(_as_binary_fraction(count)) for count in (5, 7, 10)},
    markov_excess=_above_clinic(_markov_estimate()),
    counts_cancellations=kept_aside(pl.col("counts_cancellations")),
    days_since_miss=days_between(pl.col("miss_0"), pl.col("today")),
    missed_since_booking=pl.sum_horizontal(
        pl.col(f"miss_{n}") > pl.col("booked_on") for n in range(3)
    ),
)
def track_record(values: Values) -> str | None:
    visits, misses = int(values["misses"] + values["kept"]), int(values["missed_of_last_10"])
    if not visits:
        return _("No earlier visits on record") if values["has_own_id"] else None
    if not misses:
        return _("Few earlier visits on record") if visits < 3 else None
    counts = {"misses": misses, "visits": min(visits, LAST)}
    if may_have_cancelled(values):
        return _("Missed or cancelled late %(misses)d of their last %(visits)d") % counts
    if misses == 1 and values["missed_last"]:
        return _("Missed their last appointment")
    return _("Missed %(misses)d of their last %(visits)d appointments") % counts


@topic(
    title("Past cancellations"),
    late_cancellations=pl.col("late_cancellations"),
    timely_cancellations=pl.col("timely_cancellations"),
)
def cancelling(values: Values) -> str | None:
    count = int(values["late_cancellations"] + values["timely_cancellations"])
    text = ngettext(
        "Has cancelled or moved %d appointment", "Has cancelled or moved %d appointments", count
    )
    return text % count if count else None


@topic(
    title("Arriving late"),
    late_arrivals=pl.col("late_arrivals"),
    usual_minutes_late=pl.when(pl.col("arrivals") > 0).then(
        pl.col("minutes_late") / pl.col("arrivals")
    ),
)
def lateness(values: Values) -> str | None:
    count = int(values["late_arrivals"])
    text = ngettext("Arrived late for %d visit", "Arrived late for %d visits", count)
    return text % count if count else None


@topic(
    title("When they were last seen"),
    days_since_visit=days_between(pl.col("last_came"), pl.col("today")),
    came_since_booking=pl.col("last_came") > pl.col("booked_on"),
    visits_here=pl.col("visits_here"),
)
def recency(values: Values) -> str | None:
    if values["days_since_visit"] is None:
        return None
    if not values["visits_here"]:
        return _("First visit to this clinic")
    if values["came_since_booking"]:
        return _("Has been seen since this was booked")
    months = int(values["days_since_visit"]) // 30
    return _("Last seen %d months ago") % months if months >= 3 else None


FAMILY = Family(
    "history",
    title("Past visits"),
    "patient",
    [track_record, cancelling, lateness, recency],
    gather,
)
