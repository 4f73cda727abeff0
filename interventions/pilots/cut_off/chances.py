"""Finds each night's cut-off, and the patients whom it put on one side or the other."""

import polars as pl

from interventions.queues import Queue, Reason

RISK, QUEUE = pl.col("risk"), pl.col("queue")
HAD_NO_ROOM = pl.col("reason").is_in([Reason.OVER_CAPACITY.value, Reason.DISPLACED.value])
# The reasons given to visits that could have been called.
RANKED = [
    *(Reason.UNUSUAL, Reason.AT_RISK, Reason.SAME_CALL),
    *(Reason.OVER_CAPACITY, Reason.DISPLACED, Reason.LOW_RISK),
]


def chances(decisions: pl.DataFrame, listings: pl.DataFrame) -> pl.DataFrame:
    """One row for each night that a patient competed for a place on a full outreach list.

    `distance` is from that night's cut-off, in log-odds. One who just fails can get a place on
    a later night, so `listed` says whether the visit ever did. `listings` has the `first_listed`
    night of each `appointment`.
    """
    decisions = decisions.join(listings, "appointment", "left")
    patients = (
        decisions.with_columns(
            # Such a patient's place, or lack of one, was not settled by this cut-off alone.
            is_settled=(
                (pl.col("first_listed") < pl.col("night")) | QUEUE.eq(Queue.INVESTIGATE.value)
            )
            .any()
            .over("run", "person")
        )
        # A patient is ranked by their riskiest visit.
        .sort("risk", "appointment")
        .unique(["run", "person"], keep="last", maintain_order=True)
    )
    score = _log_odds(RISK)
    best_left_out = score.filter(HAD_NO_ROOM).max()
    last_in = score.filter(QUEUE.eq(Queue.OUTREACH.value), score >= best_left_out).min()
    cut_offs = patients.group_by("run").agg(cut_off=(best_left_out + last_in) / 2).drop_nulls()
    return (
        patients.join(cut_offs, "run")
        .with_columns(
            distance=score - pl.col("cut_off"), listed=pl.col("first_listed").is_not_null()
        )
        # A tie at the cut-off is on neither side.
        .filter(~pl.col("is_settled"), pl.col("distance") != 0)
    )


def _log_odds(risk: pl.Expr) -> pl.Expr:
    risk = risk.clip(1e-6, 1 - 1e-6)
    return (risk / (1 - risk)).log()
