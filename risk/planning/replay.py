"""Replays past days as they were, with shorter slots, and with overbooking."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from risk.planning.diaries import with_overbooking, with_shorter_slots
from risk.planning.queueing import SLOT, ends_of, play_out, time_spent
from scheduling.statuses import BOOKED, CAME

SESSION = ["clinic", "provider", "day"]
# A short period is played several times over, so that one draw of visit lengths decides nothing.
ENOUGH_VISITS, MOST_ROUNDS = 30_000, 20


@dataclass(frozen=True)
class Proposal:
    high_risk_from: float
    # Of a high-risk booking's slot.
    share_kept: float
    most_overbooked: int
    # The standard deviation of the time that a visit takes, as a share of its slot.
    variation: float


@dataclass(frozen=True)
class Result:
    """Over the whole period, in visits and minutes."""

    extra_bookings: float
    visits_gained: float
    idle: float
    in_gaps: float
    overtime: float
    # The mean for the patients who filled the extra bookings.
    extra_wait: float | None
    # The `wait` of each `appointment` that was really attended.
    waits: pl.DataFrame


def replayable(visits: pl.DataFrame) -> pl.DataFrame:
    """The visits that held a slot on the day, in the sessions of which enough is known."""
    length = pl.when(pl.col("duration_minutes") > 0).then("duration_minutes")
    came, is_unknown = pl.col("status").is_in(CAME), pl.col("status") == BOOKED
    visits = visits.filter(came | pl.col("missed") | is_unknown).with_columns(
        came=came, usual=length.median().round().over("clinic")
    )
    lacks = is_unknown | pl.any_horizontal(pl.col("provider", "start", "usual").is_null())
    visits = visits.filter(~lacks.any().over(SESSION)).sort(*SESSION, "start", "appointment")
    return visits.with_columns(
        session=pl.struct(SESSION).rle_id().cast(pl.Int64),
        begins=(pl.col("start") - pl.min("start").over(SESSION)).dt.total_seconds() / 60,
        slot=pl.coalesce(length, "usual").cast(pl.Float64),
    )


def is_high_risk(proposal: Proposal) -> pl.Expr:
    return (pl.col("risk") >= proposal.high_risk_from).fill_null(False)


def replay(visits: pl.DataFrame, proposal: Proposal) -> dict[str, Result]:
    """Takes `replayable` visits. A real visit takes the same time in all three diaries."""
    rng = np.random.default_rng(0)
    rounds = min(MOST_ROUNDS, math.ceil(ENOUGH_VISITS / len(visits)))
    once = visits.select(
        *("session", "appointment", "begins", "slot", "usual", "risk", "came"),
        is_high_risk=is_high_risk(proposal),
        is_extra=False,
        usually_come=pl.col("came")
        .filter(pl.col("walk_in").ne_missing(True))
        .mean()
        .over("clinic"),
    )
    was = pl.concat(
        once.with_columns(session=pl.col("session") + n * len(once)) for n in range(rounds)
    )
    was = was.with_columns(work=pl.when("came").then(SLOT * _paces(rng, len(was), proposal)))
    diaries = {
        "as_it_was": was,
        "shorter_slots": with_shorter_slots(was, proposal.share_kept),
        "overbooking": with_overbooking(was, proposal.most_overbooked),
    }
    ends = ends_of(was)
    return {
        name: _result(_with_extra_work(diary, proposal), ends, rounds)
        for name, diary in diaries.items()
    }


def _paces(rng: np.random.Generator, count: int, proposal: Proposal) -> pl.Series:
    """Log-normal, with a mean of one."""
    variance = math.log1p(proposal.variation**2)
    return pl.Series(rng.lognormal(-variance / 2, math.sqrt(variance), count))


def _with_extra_work(diary: pl.DataFrame, proposal: Proposal) -> pl.DataFrame:
    """An extra patient is as likely to come as the clinic's other booked patients."""
    rng = np.random.default_rng(1)
    comes = pl.col("usually_come") > pl.Series(rng.random(len(diary)))
    work = pl.when(comes).then(SLOT * _paces(rng, len(diary), proposal))
    return diary.with_columns(work=pl.when("is_extra").then(work).otherwise("work"))


def _result(diary: pl.DataFrame, ends: pl.DataFrame, rounds: int) -> Result:
    visits = play_out(diary)
    extra, real = visits.filter("is_extra"), visits.filter(~pl.col("is_extra"))
    minutes = time_spent(diary, visits, ends).drop("session").sum() / rounds
    return Result(
        extra_bookings=len(diary.filter("is_extra")) / rounds,
        visits_gained=len(extra) / rounds,
        extra_wait=extra.select(pl.mean("wait")).item(),
        waits=real.group_by("appointment").agg(pl.mean("wait")),
        **minutes.row(0, named=True),
    )
