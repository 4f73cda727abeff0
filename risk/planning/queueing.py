"""Plays out providers' days: one patient at a time, in diary order, each arriving on time.

A diary has a row for each slot, in order: its `session`, the minute it `begins`, its `slot` in
minutes, and the minutes of `work` that it brings, which is null if the patient does not come.
"""

import polars as pl

BEGINS, SLOT, WORK = pl.col("begins"), pl.col("slot"), pl.col("work")


def play_out(diary: pl.DataFrame) -> pl.DataFrame:
    """The visits that took place, each with the minute it is `seen` and its `wait`."""
    # Lindley's recursion, unrolled: the provider is busy since whichever arrival binds hardest.
    before = WORK.cum_sum() - WORK
    seen = (before + (BEGINS - before).cum_max()).over("session")
    visits = diary.drop_nulls("work").with_columns(seen=seen)
    return visits.with_columns(wait=(pl.col("seen") - BEGINS).clip(0))


def time_spent(diary: pl.DataFrame, visits: pl.DataFrame, ends: pl.DataFrame) -> pl.DataFrame:
    """For each session, which `ends` at a given minute, the provider's minutes:

    `idle` in booked time, working `in_gaps` between slots, and `overtime` after the end.
    """
    finish = pl.col("seen") + WORK
    late = (finish - pl.max_horizontal("seen", "ends")).clip(0)
    in_gaps = pl.min_horizontal(finish, "until") - pl.max_horizontal("seen", "since")
    gaps = _gaps(diary)
    totals = [
        diary.group_by("session").agg(opens=BEGINS.min()),
        gaps.group_by("session").agg(gaps=(pl.col("until") - pl.col("since")).sum()),
        visits.join(gaps, "session").group_by("session").agg(in_gaps=in_gaps.clip(0).sum()),
        visits.join(ends, "session").group_by("session").agg(WORK.sum(), overtime=late.sum()),
    ]
    for total in totals:
        ends = ends.join(total, "session", "left")
    booked = pl.col("ends") - pl.col("opens") - pl.col("gaps")
    idle = booked - (WORK - pl.col("in_gaps") - pl.col("overtime"))
    return ends.fill_null(0).select("session", "in_gaps", "overtime", idle=idle.clip(0))


def ends_of(diary: pl.DataFrame) -> pl.DataFrame:
    return diary.group_by("session").agg(ends=(BEGINS + SLOT).max())


def _gaps(diary: pl.DataFrame) -> pl.DataFrame:
    since = (BEGINS + SLOT).cum_max().shift().over("session")
    gaps = diary.select("session", since=since, until=BEGINS)
    return gaps.filter(pl.col("since") < pl.col("until"))
