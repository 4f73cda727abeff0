"""Finds columns that give the outcome away.

Our own features are worked out as of the scoring moment. A source's columns are as it exported
them, perhaps after the visit: a follow-up booked, a miss count that includes this visit, a
check-in time. A model that learned from those would look superb and fail on upcoming visits.
"""

import polars as pl

from risk.estimators.inputs import is_numeric
from risk.evidence.stability import shifts, usual_values
from risk.features import FEATURES
from risk.learning.examples import Examples

# No one thing known beforehand ranks visits this well.
TOO_GOOD_AUROC = 0.85
# How many times rarer than usual an outcome must be among visits with one value, and what share of
# visits must have it. Standard columns get more room: one type of visit may really never be missed.
EXTRA, STANDARD = (5, 0.0), (25, 0.03)
FEWEST_EXPECTED = 15
# A column that says something about the outcome, and looks this different on upcoming visits (as a
# population stability index), is being filled in afterwards.
TELLING_AUROC, TOO_DIFFERENT, FEWEST_UPCOMING = 0.55, 0.5, 100
BANDS = 10


def find_leaks(examples: Examples, upcoming: pl.DataFrame | None = None) -> dict[str, str]:
    """By feature, what gave it away."""
    names = [n for n in examples.features.columns if n not in FEATURES or FEATURES[n].is_as_given]
    filled_in_later = set()
    if upcoming is not None and len(upcoming) >= FEWEST_UPCOMING:
        moved = shifts(upcoming, usual_values(examples.latest_period.features_with_listed, names))
        filled_in_later = {name for name, size in moved.items() if size > TOO_DIFFERENT}
    signs = {
        name: _sign_of_leak(
            examples.features[name], examples.visits["missed"], name in filled_in_later
        )
        for name in names
    }
    return {name: sign for name, sign in signs.items() if sign}


def _sign_of_leak(column: pl.Series, missed: pl.Series, is_filled_in_later: bool) -> str | None:
    too_rare, smallest_share = STANDARD if column.name in FEATURES else EXTRA
    groups = _grouped(pl.DataFrame({"value": column, "missed": missed}), is_numeric(column))
    visits, misses = pl.col("visits"), pl.col("misses")
    for outcome, count in (("missed", misses), ("kept", visits - misses)):
        expected = visits * count.sum() / visits.sum()
        # The upper end of a Poisson interval, so that chance does not accuse a column.
        at_most = count + 2 * count.sqrt() + 2
        telling = groups.filter(
            expected >= FEWEST_EXPECTED,
            visits >= smallest_share * visits.sum(),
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
    if is_filled_in_later and auroc.item() > TELLING_AUROC:
        return "Upcoming visits have quite different values from recent ones."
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
