"""Other ways to have filled a diary.

Each slot has a `risk`, an `is_high_risk` and its clinic's `usual` length. An extra booking is a
copy of the slot that made room for it, marked `is_extra`.
"""

import polars as pl

from risk.planning.queueing import BEGINS, SLOT

IS_HIGH_RISK, USUAL = pl.col("is_high_risk"), pl.col("usual")


def with_shorter_slots(diary: pl.DataFrame, share_kept: float) -> pl.DataFrame:
    """Later slots move up, and whenever the time saved comes to a usual visit, one is booked."""
    # A slot that overlaps the next saves nothing by ending sooner, and must not reorder the day.
    runs_on = (BEGINS.shift(-1) < BEGINS + SLOT).over("session")
    run_into = ((BEGINS + SLOT).cum_max().shift() > BEGINS).over("session")
    is_alone = ~(runs_on | run_into).fill_null(False)
    cut = pl.when(IS_HIGH_RISK, is_alone).then((SLOT * (1 - share_kept)).floor()).otherwise(0)
    diary = diary.with_columns(cut=cut).with_columns(
        saved=(pl.col("cut").cum_sum() - pl.col("cut")).over("session")
    )
    diary = diary.with_columns(
        begins=BEGINS - pl.col("saved") % USUAL,
        slot=SLOT - pl.col("cut"),
        extras=((pl.col("saved") % USUAL + pl.col("cut")) // USUAL).cast(pl.Int64),
    )
    extras = diary.filter(pl.col("extras") > 0).with_columns(nth=pl.int_ranges("extras"))
    extras = extras.explode("nth").with_columns(begins=BEGINS + SLOT + pl.col("nth") * USUAL)
    return _with_extras(diary, extras.with_columns(slot=USUAL))


def with_overbooking(diary: pl.DataFrame, most_a_session: int) -> pl.DataFrame:
    """A second patient is booked into each of a session's riskiest slots."""
    place = pl.col("risk").rank("ordinal", descending=True).over("session")
    return _with_extras(diary, diary.filter(IS_HIGH_RISK, place <= most_a_session))


def _with_extras(diary: pl.DataFrame, extras: pl.DataFrame) -> pl.DataFrame:
    both = pl.concat([diary, extras.select(diary.columns).with_columns(is_extra=True)])
    return both.sort("session", "begins", "is_extra", maintain_order=True)
