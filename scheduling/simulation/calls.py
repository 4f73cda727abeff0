"""What a call would do to each visit. It is settled beforehand, so the true effect is known."""

from datetime import timedelta

import polars as pl
from numpy.random import Generator

# Of the misses that a call prevents, the share that become cancellations. The rest come.
CANCEL_INSTEAD = 0.25
# Of those who would have come, the share who take the chance to cancel.
CANCEL_ANYWAY = 0.02


def reach_log_odds() -> pl.Expr:
    """About two in three are reached, and fewer of those who tend to miss."""
    return 0.8 - 0.35 * pl.col("habit") - 0.4 * pl.col("interpreter") + 0.3 * _decades_over_50()


def sway_log_odds() -> pl.Expr:
    """A call helps most where the visit was forgotten, and least where it is hard to get to."""
    lead_days = (pl.col("start") - pl.col("booked_at")).dt.total_days()
    return pl.sum_horizontal(
        pl.lit(0.2),
        0.7 * ((lead_days + 1) / 20).log(),
        -0.8 * (pl.col("distance_km") / 6).log(),
        -1.2 * (pl.col("insurance") == "self_pay"),
        0.3 * _decades_over_50(),
        # No source records this.
        "openness",
    )


def _decades_over_50() -> pl.Expr:
    return (pl.col("day") - pl.col("birth_date")).dt.total_days() / 3652.5 - 5


def with_responses(rng: Generator, visits: pl.DataFrame, patients: int) -> pl.DataFrame:
    """Adds whether each visit's patient `picks_up`, and its `fate_if_called`."""

    def draw() -> pl.Expr:
        return pl.lit(pl.Series(rng.random(len(visits))))

    reach, sway = (1 / (1 + (-odds).exp()) for odds in (reach_log_odds(), sway_log_odds()))
    visits = visits.with_columns(openness=rng.normal(0, 0.7, patients)[visits["patient"]])
    visits = visits.with_columns(picks_up=draw() < reach, swayed=draw() < sway, whim=draw())
    hears = pl.col("picks_up") & pl.col("called_off").is_null() & ~pl.col("walk_in")
    prevented, whim = hears & pl.col("would_miss") & pl.col("swayed"), pl.col("whim")
    return visits.with_columns(
        risk_if_called=pl.col("risk") * (1 - reach * sway),
        would_miss_if_called=pl.col("would_miss") & ~prevented,
        fate_if_called=pl.when(prevented & (whim < CANCEL_INSTEAD))
        .then(pl.lit("cancelled"))
        .when(prevented)
        .then(pl.lit("attended"))
        .when(hears & ~pl.col("would_miss") & (whim < CANCEL_ANYWAY))
        .then(pl.lit("cancelled"))
        .otherwise("fate"),
    )


def after_calls(visits: pl.DataFrame, called_at: pl.Expr) -> pl.DataFrame:
    """A call changes nothing once the visit has begun or been called off."""
    start, was, becomes = pl.col("start"), pl.col("fate"), pl.col("fate_if_called")
    in_time = called_at < pl.coalesce("changed_at", start)
    heard = (in_time & pl.col("picks_up") & pl.col("called_off").is_null()).fill_null(False)
    cancels = heard & (becomes == "cancelled") & ~pl.col("would_miss_if_called")
    comes = heard & (becomes == "attended") & (was != becomes)

    def by_response(name: str, if_cancels: pl.Expr | None, if_comes: pl.Expr | None) -> pl.Expr:
        changed = pl.when(cancels).then(if_cancels).when(comes).then(if_comes)
        return changed.otherwise(name).alias(name)

    return visits.with_columns(
        by_response("fate", becomes, becomes),
        by_response("changed_at", called_at, None),
        by_response("arrived_at", None, start - timedelta(minutes=5)),
        confirmed_at=pl.when(~cancels | (pl.col("confirmed_at") < called_at)).then("confirmed_at"),
    )
