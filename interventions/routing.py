"""Fills the call queues from scored visits."""

from collections.abc import Mapping

import polars as pl

from interventions.queues import Queue, Reason

RISK = pl.col("risk")
DEVIATION = RISK - pl.col("baseline")
IS_ELIGIBLE = pl.col("exclusion").is_null()
IS_LISTED = pl.col("queue") != Queue.STANDARD.value
IS_AT_RISK = pl.col("risk") >= pl.col("risk_threshold")
IS_UNUSUAL = (pl.col("deviation_threshold") <= DEVIATION) & (
    pl.col("baseline_visits") >= pl.col("fewest_visits")
)
IN_CALL_ARM = pl.col("in_call_arm")
# A pattern, because only visits that were put to a benefit model have the column.
BENEFIT_RANK = pl.col("^benefit_rank$")
# A pilot's patients tie above everyone else, so the soonest visits come first.
OUTREACH_RANK = pl.when(IN_CALL_ARM).then(2).otherwise(pl.coalesce(BENEFIT_RANK, RISK))
# In the order in which they fill: who qualifies, and what ranks them.
QUEUES = {
    Queue.INVESTIGATE.value: (IS_UNUSUAL, DEVIATION),
    Queue.OUTREACH.value: (IS_AT_RISK | IN_CALL_ARM, OUTREACH_RANK),
}


def route(visits: pl.DataFrame, placed: pl.DataFrame, capacity: Mapping[str, int]) -> pl.DataFrame:
    """Adds each visit's `queue` and `reason`.

    Capacity is in patients. Each `person` already `placed` in a `queue` keeps that place.
    """
    for queue in QUEUES:
        room = max(0, capacity[queue] - len(placed.filter(queue=queue)))
        chosen = _candidates(visits, placed, queue).head(room)
        placed = pl.concat([placed, chosen.select("person", queue=pl.lit(queue))])
    return assign(visits, placed)


def contest(visits: pl.DataFrame, held: pl.DataFrame, capacity: Mapping[str, int]) -> pl.DataFrame:
    """Each `person`'s `queue`, once candidates have contested the places that are `held`.

    A place is lost only if it `is_untouched`, and only to someone who ranks higher and needs it.
    """
    for queue, (_qualifies, rank) in QUEUES.items():
        theirs = held.filter(queue=queue)
        ranks = visits.filter(IS_ELIGIBLE).group_by("person").agg(rank=rank.max())
        # With no eligible visit left, a patient has no rank and is the first to make way.
        holders = theirs.filter("is_untouched").join(ranks, "person", "left", maintain_order="left")
        holders = _best_first(holders.select("person", "rank"))
        room = max(0, capacity[queue] - len(theirs) + len(holders))
        best = _best_first(pl.concat([holders, _candidates(visits, held, queue)])).head(room)
        winners = best.filter(~pl.col("person").is_in(holders["person"].implode()))
        short_by = max(0, len(theirs) + len(winners) - capacity[queue])
        losers = holders.tail(min(len(winners), short_by))
        won = winners.select("person", queue=pl.lit(queue))
        held = pl.concat([held.join(losers, "person", "anti"), won], how="diagonal")
    return held.select("person", "queue")


def assign(visits: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
    """Adds each visit's `queue` and `reason`, given each listed `person`'s `queue`."""
    if_eligible = pl.when(IS_ELIGIBLE).then("queue").fill_null(Queue.STANDARD.value)
    routed = visits.join(placed, "person", "left", maintain_order="left").with_columns(
        queue=if_eligible
    )
    return routed.with_columns(reason=_reason())


def _candidates(visits: pl.DataFrame, placed: pl.DataFrame, queue: str) -> pl.DataFrame:
    """Each `person` who qualifies for the queue and has no place, with their `rank`, best first."""
    qualifies, rank = QUEUES[queue]
    return (
        visits.filter(IS_ELIGIBLE, qualifies)
        .join(placed, "person", "anti")
        .sort(-rank, "day", "appointment")
        .unique("person", keep="first", maintain_order=True)
        .select("person", rank=rank)
    )


def _best_first(people: pl.DataFrame) -> pl.DataFrame:
    return people.sort("rank", descending=True, nulls_last=True, maintain_order=True)


def _reason() -> pl.Expr:
    queue = pl.col("queue")
    cases = [
        ((queue == Queue.INVESTIGATE.value) & IS_UNUSUAL, Reason.UNUSUAL),
        (IS_LISTED & IN_CALL_ARM, Reason.PILOT),
        (IS_LISTED & IS_AT_RISK, Reason.AT_RISK),
        (IS_LISTED, Reason.SAME_CALL),
        (IS_AT_RISK | IS_UNUSUAL | IN_CALL_ARM, Reason.OVER_CAPACITY),
        (pl.lit(True), Reason.LOW_RISK),
    ]
    return pl.coalesce("exclusion", *(pl.when(c).then(pl.lit(why.value)) for c, why in cases))
