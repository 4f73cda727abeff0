"""Which groups of patients would get more calls after a switch, and which fewer."""

import polars as pl
from pydantic import BaseModel

from risk.evidence.fairness import AUDITS, FEWEST_PATIENTS, FEWEST_VISITS
from risk.uplift.comparison import AT_CAPACITY, listed_by


class Shift(BaseModel, frozen=True):
    group: str
    # The share of its visits that each ranking calls about, at capacity.
    by_risk: float
    by_benefit: float


def shifts(visits: pl.DataFrame) -> dict[str, list[Shift]]:
    """By audit, for those that the visits have a column of. Small groups are left out."""
    listed = visits.with_columns(**listed_by(AT_CAPACITY))
    audits = [name for name in AUDITS if name in visits and visits[name].n_unique() > 1]
    return {audit: found for audit in audits if (found := _shifts(listed, audit))}


def _shifts(listed: pl.DataFrame, audit: str) -> list[Shift]:
    groups = (
        listed.drop_nulls(audit)
        .group_by(group=audit)
        .agg(
            by_risk=pl.mean("risk"),
            by_benefit=pl.mean("benefit"),
            is_large=(pl.len() >= FEWEST_VISITS) & (pl.n_unique("person") >= FEWEST_PATIENTS),
        )
    )
    return [Shift(**row) for row in groups.filter("is_large").sort("group").iter_rows(named=True)]
