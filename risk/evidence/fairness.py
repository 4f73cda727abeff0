"""Whether each group of patients gets risks that are right, and its share of the calls."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from risk.learning.examples import Examples
from risk.weights import WEIGHT, weighted_mean

# A smaller group is not shown: its figures would be noise, and could point to individuals.
FEWEST_VISITS, FEWEST_PATIENTS, FEWEST_OF_EACH = 100, 20, 10
AGE_BANDS = {
    0: "0 to 17",
    18: "18 to 34",
    35: "35 to 49",
    50: "50 to 64",
    65: "65 to 79",
    80: "80 and over",
}
AUDITS = ["age", "sex", "ethnicity", "language", "insurance", "deprivation", "specialty"]


def with_groups(examples: Examples) -> pl.DataFrame:
    """The visits, with a column for each audit. It is null throughout where a site has no data."""
    features = examples.features
    rows = examples.visits.with_columns(
        features[name] if name in features else pl.lit(None, pl.String).alias(name)
        for name in AUDITS
        if name not in examples.visits
    )
    age, fifth = pl.col("age").cast(pl.Float64), (pl.col("deprivation").cast(pl.Int8) + 1) // 2
    groups = {
        name: pl.col(name).cast(pl.String).str.to_titlecase().fill_null("Not recorded")
        for name in AUDITS
    } | {
        "age": pl.coalesce(
            *(
                pl.when(age >= first).then(pl.lit(band))
                for first, band in reversed(AGE_BANDS.items())
            ),
            pl.lit("Not recorded"),
        ),
        "deprivation": pl.format("Deciles {} and {}", fifth * 2 - 1, fifth * 2).fill_null(
            "Unmatched"
        ),
    }
    return rows.with_columns(
        pl.when(pl.col(name).count() > 0).then(group).alias(name) for name, group in groups.items()
    )


def is_large() -> pl.Expr:
    missed = pl.col("missed")
    return (
        (pl.len() >= FEWEST_VISITS)
        & (pl.col("patient").n_unique() >= FEWEST_PATIENTS)
        & (pl.min_horizontal(missed.sum(), (~missed).sum()) >= FEWEST_OF_EACH)
    )


def large_groups(rows: pl.DataFrame) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each audit, group and the positions of its visits."""
    for audit in _audits(rows):
        groups = rows.with_row_index().group_by(audit).agg("index", is_large=is_large())
        for group, members, _ in groups.filter("is_large").sort(audit).rows():
            yield audit, group, np.array(members)


def audit_fairness(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Needs each visit's `risk`, and whether it would have been `called`."""
    calls, missed = WEIGHT * pl.col("called"), WEIGHT * pl.col("missed")
    all_calls, all_misses = rows.select(calls=calls.sum(), misses=missed.sum()).row(0)
    tables = []
    for audit in _audits(rows):
        groups = rows.group_by(group=audit).agg(
            is_large=is_large(),
            visits=pl.len(),
            mean_risk=weighted_mean(pl.col("risk")),
            miss_rate=weighted_mean(pl.col("missed")),
            recall=(pl.col("called") * missed).sum() / missed.sum(),
            share_of_calls=calls.sum() / all_calls,
            share_of_misses=missed.sum() / all_misses,
        )
        shown = groups.filter("is_large").drop("is_large").sort("visits", "group")
        # One hidden group could be worked out by subtraction, so the next smallest joins it.
        if len(groups) - len(shown) == 1 and len(shown) > 2:
            shown = shown[1:]
        shown = shown.sort("group").fill_nan(None)
        tables.append(
            {"audit": audit, "groups": shown.to_dicts(), "hidden": len(groups) - len(shown)}
        )
    return tables


def _audits(rows: pl.DataFrame) -> list[str]:
    return [audit for audit in AUDITS if rows[audit].n_unique() > 1]
