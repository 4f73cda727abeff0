"""Finds columns that give the outcome away.

Our own features are worked out as of the scoring moment. A source's columns are as it exported
them, perhaps after the visit: a follow-up booked, a miss count that includes this visit, a
check-in time. A model that learned from those would look superb and fail on upcoming visits.
"""

import polars as pl

from risk.estimators.inputs import is_numeric
from risk.features import FEATURES
from risk.learning.examples import Examples

# No one thing known beforehand ranks visits this well.
TOO_GOOD_AUROC = 0.85
# How many times rarer than usual an outcome must be, among visits with one value, to be suspect.
# Standard columns get more room: one type of visit may really be almost never missed.
TOO_RARE = {"extra": 5, "standard": 25}
FEWEST_EXPECTED = 15
# The share of visits that a value must cover. A rare value can be extreme by nature.
SMALLEST_SHARE = 0.03
BANDS = 10


def find_leaks(examples: Examples) -> dict[str, str]:
    """By feature, what gave it away."""
    leaks = {}
    for column in examples.features:
        is_extra = column.name not in FEATURES
        if is_extra or FEATURES[column.name].is_as_given:
            too_rare = TOO_RARE["extra" if is_extra else "standard"]
            if sign := _sign_of_leak(column, examples.visits["missed"], too_rare):
                leaks[column.name] = sign
    return leaks


def _sign_of_leak(column: pl.Series, missed: pl.Series, too_rare: float) -> str | None:
    groups = _grouped(pl.DataFrame({"value": column, "missed": missed}), is_numeric(column))
    visits, misses = pl.col("visits"), pl.col("misses")
    for outcome, count in (("missed", misses), ("kept", visits - misses)):
        expected = visits * count.sum() / visits.sum()
        # The upper end of a Poisson interval, so that chance does not accuse a column.
        at_most = count + 2 * count.sqrt() + 2
        telling = groups.filter(
            expected >= FEWEST_EXPECTED,
            visits >= SMALLEST_SHARE * visits.sum(),
            at_most * too_rare < expected,
        )
        if len(telling):
            found, among = telling.select(count.alias("count"), visits).row(0)
            return f"Among {among:,} visits with one kind of value, only {found:,} were {outcome}."

    kept = visits - misses
    ranked = groups.sort(misses / visits)
    auroc = ranked.select((misses * (kept.cum_sum() - kept / 2)).sum() / misses.sum() / kept.sum())
    if auroc.item() > TOO_GOOD_AUROC:
        return f"By itself it ranks visits with an AUROC of {auroc.item():.2f}."
    return None


def _grouped(rows: pl.DataFrame, is_number: bool) -> pl.DataFrame:
    """By value or band of values. Rare values form one group, and so does a missing value."""
    value = pl.col("value")
    if is_number:
        band = (
            (value.cast(pl.Float64, strict=False).rank("min") - 1).cast(pl.Int64)
            * BANDS
            // pl.len()
        )
        value = band.cast(pl.String)
    rows = rows.with_columns(value=value)
    is_rare = pl.col("value").is_not_null() & (pl.len().over("value") < 30)
    group = pl.when(is_rare).then(pl.lit("")).otherwise("value")
    groups = rows.group_by(group=group).agg(visits=pl.len(), misses=pl.sum("missed"))
    return groups.cast({"visits": pl.Int64, "misses": pl.Int64}).sort(
        "visits", "misses", descending=True
    )
