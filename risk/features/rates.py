import polars as pl

from risk.features.ledger import Ledger

# A booking made later than this never meets a nightly list, and is seldom missed.
SCORABLE_LEAD_DAYS = 2
PRIOR_VISITS = 10


def booked_ahead() -> pl.Expr:
    return pl.col("lead_days").fill_null(SCORABLE_LEAD_DAYS) >= SCORABLE_LEAD_DAYS


def smoothed_rate(misses: pl.Expr, visits: pl.Expr, prior: pl.Expr | float) -> pl.Expr:
    """The mean of a Beta posterior."""
    return (misses + PRIOR_VISITS * prior) / (visits + PRIOR_VISITS)


def tally(ledger: Ledger, name: str, within_days: int | None = None) -> pl.DataFrame:
    """Counts a ledger of labelled visits, as `<name>_visits` and `<name>_misses`."""
    amounts = {f"{name}_visits": pl.lit(1), f"{name}_misses": pl.col("missed")}
    return ledger.totals(within_days, **amounts)


def rate(name: str, prior: pl.Expr | float) -> pl.Expr:
    return smoothed_rate(pl.col(f"{name}_misses"), pl.col(f"{name}_visits"), prior)
