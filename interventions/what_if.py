"""Routes past nights' scores again, to show what other settings would have listed."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from interventions.queues import Queue, Reason
from interventions.routing import route

NOBODY = {"person": pl.Int64, "queue": pl.String}


@dataclass(frozen=True)
class Settings:
    # For each `clinic`, the columns that routing reads.
    thresholds: pl.DataFrame
    capacity_on: Callable[[date], Mapping[str, int]]
    cooldown_days: int


@dataclass(frozen=True)
class Tally:
    """Calls and patients left over are daily means. The rest are visits whose outcome is known."""

    outreach: float
    investigate: float
    left_over: float
    called_about: int
    caught: int
    misses: int

    @property
    def calls(self) -> float:
        return self.outreach + self.investigate

    @property
    def share_caught(self) -> float | None:
        return self.caught / self.misses if self.misses else None

    @property
    def share_missed(self) -> float | None:
        return self.caught / self.called_about if self.called_about else None


def route_again(scores: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Takes one row for each `list_day` and visit. Every call is taken to reach its patient."""
    nights: list[pl.DataFrame] = []
    scores = scores.join(settings.thresholds, "clinic").with_columns(in_call_arm=False)
    scores = scores.sort("list_day")
    called = scores.select("appointment", "person", "list_day").clear()
    for (day,), visits in scores.partition_by("list_day", as_dict=True).items():
        # A call is made after its list, so the list of the cool-down's last day is still inside it.
        resting = called.filter(pl.col("list_day") >= day - timedelta(settings.cooldown_days))
        exclusion = pl.coalesce(
            "exclusion",
            _where("appointment", called, Reason.TRIED),
            _where("person", resting, Reason.JUST_REACHED),
        )
        visits = visits.with_columns(exclusion=exclusion)
        nights.append(route(visits, pl.DataFrame(schema=NOBODY), settings.capacity_on(day)))
        listed = nights[-1].filter(pl.col("queue") != Queue.STANDARD.value)
        called = pl.concat([called, listed.select(called.columns)])
    return pl.concat(nights)


def tally(routed: pl.DataFrame, clinics: Collection[int]) -> Tally:
    """Counts some clinics' share of the lists. Needs each visit's `missed`."""
    days = routed["list_day"].unique().sort()
    # The first night has a whole window of visits to itself, and later ones a day's worth.
    days = days[1:] if len(days) > 1 else days
    routed = routed.filter(pl.col("clinic").is_in(list(clinics)))
    is_listed = pl.col("queue") != Queue.STANDARD.value
    usual = routed.filter(pl.col("list_day").is_in(days.implode()))

    def daily(rows: pl.DataFrame) -> float:
        return rows.n_unique(["list_day", "person"]) / len(days)

    never_listed = usual.join(routed.filter(is_listed), "appointment", "anti")
    # The last night's later visits have not had all their chances.
    is_settled = (pl.col("list_day") < days[-1]) | (pl.col("day") == pl.min("day").over("list_day"))
    left_over = never_listed.filter(is_settled, reason=Reason.OVER_CAPACITY.value).sort("list_day")
    visits = routed.drop_nulls("missed").group_by("appointment", "missed")
    known = visits.agg(called=is_listed.any())
    return Tally(
        outreach=daily(usual.filter(queue=Queue.OUTREACH.value)),
        investigate=daily(usual.filter(queue=Queue.INVESTIGATE.value)),
        left_over=daily(left_over.unique("appointment", keep="last")),
        called_about=len(known.filter("called")),
        caught=len(known.filter("called", "missed")),
        misses=len(known.filter("missed")),
    )


def _where(column: str, among: pl.DataFrame, reason: Reason) -> pl.Expr:
    return pl.when(pl.col(column).is_in(among[column].implode())).then(pl.lit(reason.value))
