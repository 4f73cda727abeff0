"""Adds tallies up into what a page shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import polars as pl

from interventions.reports.counting import MEASURES
from interventions.reports.periods import DAY, Period, month_end

KEY = pl.col("key")
ADDITIVE = [name for name in MEASURES if name != "patient_bits"]
SUMS = [pl.col(ADDITIVE).sum(), pl.col("patient_bits").bitwise_or().fill_null(0)]
# A longer period is charted by month.
MOST_WEEKS = 27


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Visits:
    """The measures in `counting`, summed over some visits."""

    visits: int = 0
    kept: int = 0
    missed: int = 0
    unknown: int = 0
    minutes_lost: int = 0
    no_length: int = 0
    listed: int = 0
    reached: int = 0
    released: int = 0
    patient_bits: int = 0

    def __add__(self, other: Self) -> Self:
        sums = {name: getattr(self, name) + getattr(other, name) for name in ADDITIVE}
        return type(self)(**sums, patient_bits=self.patient_bits | other.patient_bits)

    @property
    def counted(self) -> int:
        return self.kept + self.missed

    @property
    def left_out(self) -> int:
        return self.visits - self.counted - self.unknown

    @property
    def miss_rate(self) -> float | None:
        return share(self.missed, self.counted)

    @property
    def hours_lost(self) -> float:
        return self.minutes_lost / 60

    @property
    def listed_share(self) -> float | None:
        return share(self.listed, self.visits)

    @property
    def reached_share(self) -> float | None:
        return share(self.reached, self.listed)

    @property
    def fewest_patients(self) -> int:
        return self.patient_bits.bit_count()


@dataclass(frozen=True)
class Calls:
    # Of the calls that staff made, how many had each result.
    results: Mapping[str, int]
    inbound: int
    timed: int
    seconds: int
    # For each kind of barrier and each kind of help, the number of calls.
    barriers: Mapping[tuple[str, str], int]

    @property
    def made(self) -> int:
        return sum(self.results.values())

    @property
    def reached(self) -> int:
        return self.results.get("reached", 0)

    @property
    def reach_rate(self) -> float | None:
        return share(self.reached, self.made)

    @property
    def minutes_each(self) -> float | None:
        return share(self.seconds / 60, self.timed)


def total(counts: pl.DataFrame) -> Visits:
    return Visits(*counts.filter(by="day").select(SUMS).row(0))


def split(counts: pl.DataFrame, by: str, key: pl.Expr = KEY) -> dict[Any, Visits]:
    """In the order of the keys, with None last for the visits that have no value."""
    sums = counts.filter(by=by).group_by(key.alias("key")).agg(SUMS).sort("key", nulls_last=True)
    return {row[0]: Visits(*row[1:]) for row in sums.rows()}


def by_clinic(counts: pl.DataFrame) -> dict[int, Visits]:
    return split(counts, "day", pl.col("clinic"))


def by_weekday(counts: pl.DataFrame) -> dict[int, Visits]:
    return split(counts, "day", KEY.str.to_date("%F").dt.weekday())


def by_number(counts: pl.DataFrame, by: str) -> dict[int | None, Visits]:
    return split(counts, by, KEY.cast(pl.Int64))


def by_provider(counts: pl.DataFrame) -> dict[tuple[int, int | None], Visits]:
    providers = counts.filter(by="provider").group_by("clinic", KEY.cast(pl.Int64)).agg(SUMS)
    return {row[:2]: Visits(*row[2:]) for row in providers.rows()}


def is_weekly(period: Period) -> bool:
    return period.days <= 7 * MOST_WEEKS


def over_time(counts: pl.DataFrame, period: Period) -> dict[Period, Visits]:
    """Every week or month of the period, with or without visits. The ends may be cut short."""
    every = "1w" if is_weekly(period) else "1mo"
    sums = split(counts, "day", KEY.str.to_date("%F").dt.truncate(every))
    days = pl.date_range(period.first, period.last, eager=True)
    starts: Iterable[date] = days.dt.truncate(every).unique().sort()

    def days_from(start: date) -> Period:
        end = start + 6 * DAY if is_weekly(period) else month_end(start)
        return Period(max(start, period.first), min(end, period.last))

    return {days_from(start): sums.get(start, Visits()) for start in starts}


def sum_calls(counts: pl.DataFrame) -> Calls:
    sums = counts.group_by("by", "key").agg(pl.sum("calls", "timed", "seconds"))
    made, inbound = sums.filter(by="outbound"), sums.filter(by="inbound")
    barriers = sums.filter(~pl.col("by").is_in(["outbound", "inbound"]))
    return Calls(
        results=dict(made.select("key", "calls").rows()),
        inbound=int(inbound["calls"].sum()),
        timed=int(made["timed"].sum()),
        seconds=int(made["seconds"].sum()),
        barriers={(kind, help): calls for kind, help, calls, *_ in barriers.rows()},
    )
