"""Fills the call queues from scored visits."""

from collections.abc import Mapping

import polars as pl

from interventions.queues import Queue, Reason

RISK = pl.col("risk")
DEVIATION = RISK - pl.col("baseline")
IS_ELIGIBLE = pl.col("exclusion").is_null()
IS_AT_RISK = pl.col("risk") >= pl.col("risk_threshold")
IS_UNUSUAL = (pl.col("deviation_threshold") <= DEVIATION) & (
    pl.col("baseline_visits") >= pl.col("fewest_visits")
)
# In the order in which they fill: who qualifies, and what ranks them.
QUEUES = {
    Queue.INVESTIGATE.value: (IS_UNUSUAL, DEVIATION),
    Queue.OUTREACH.value: (IS_AT_RISK, RISK),
}


def route(visits: pl.DataFrame, placed: pl.DataFrame, capacity: Mapping[str, int]) -> pl.DataFrame:
    """Adds each visit's `queue` and `reason`.

    Capacity is in patients. Each `person` already `placed` in a `queue` keeps that place.
    """
    for queue, (qualifies, rank) in QUEUES.items():
        room = max(0, capacity[queue] - len(placed.filter(queue=queue)))
        chosen = (
            visits.filter(IS_ELIGIBLE, qualifies)
            .join(placed, "person", "anti")
            .sort(-rank, "day", "appointment")
            .unique("person", keep="first", maintain_order=True)
            .head(room)
        )
        placed = pl.concat([placed, chosen.select("person", queue=pl.lit(queue))])

    if_eligible = pl.when(IS_ELIGIBLE).then("queue").fill_null(Queue.STANDARD.value)
    routed = visits.join(placed, "person", "left", maintain_order="left").with_columns(
        queue=if_eligible
    )
    return routed.with_columns(reason=_reason())


def _reason() -> pl.Expr:
    queue = pl.col("queue")
    is_listed = queue != Queue.STANDARD.value
    cases = [
        ((queue == Queue.INVESTIGATE.value) & IS_UNUSUAL, Reason.UNUSUAL),
        (is_listed & IS_AT_RISK, Reason.AT_RISK),
        (is_listed, Reason.SAME_CALL),
        (IS_AT_RISK | IS_UNUSUAL, Reason.OVER_CAPACITY),
        (pl.lit(True), Reason.LOW_RISK),
    ]
    return pl.coalesce("exclusion", *(pl.when(c).then(pl.lit(why.value)) for c, why in cases))
