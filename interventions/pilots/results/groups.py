"""Whether the arms were alike, and whether calls helped some groups more than others."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from django.utils.translation import gettext_lazy as _

from interventions.pilots.results.intervals import IS_CALL_ARM, LEVEL, Comparison, Rate
from interventions.pilots.results.outcomes import MISSED
from interventions.reports.counting import GROUPS, MEASURES
from interventions.reports.disclosure import ROUND_TO, is_publishable, to_hide
from interventions.reports.figures import Visits
from risk.evidence.fairness import AGE_BANDS, FEWEST_OF_EACH, FEWEST_PATIENTS

GROUPINGS = {**GROUPS, "specialty": _("Specialty"), "risk_band": _("Risk")}
RISK_BANDS = {0: "0% to 19%", 0.2: "20% to 34%", 0.35: "35% and over"}
UNDER_35 = [band for first, band in AGE_BANDS.items() if first < 35]
# Each is known before randomisation. True where it is shown as a percentage.
TRAITS = [
    (_("Mean risk"), pl.col("risk"), True),
    (_("Mean of patients' usual miss rates"), pl.col("baseline"), True),
    (
        _("Mean days from booking to visit"),
        (pl.col("day") - pl.col("booked_on")).dt.total_days(),
        False,
    ),
    (_("Aged under 35"), pl.col("age").is_in(UNDER_35), True),
    (_("Female"), pl.col("sex") == "Female", True),
    (_("In deprivation deciles 1 to 4"), pl.col("deprivation").str.contains(" [13] and"), True),
]


@dataclass(frozen=True)
class Trait:
    label: Any
    is_share: bool
    call: float
    control: float
    # The difference in standard deviations.
    gap: float


@dataclass(frozen=True)
class Group:
    name: str | None
    missed: Comparison

    @property
    def patients(self) -> int:
        return ROUND_TO * round((self.missed.call.visits + self.missed.control.visits) / ROUND_TO)


@dataclass(frozen=True)
class Grouping:
    label: Any
    groups: list[Group]
    withheld: int
    # For a gap between groups at least this large, if calls work equally well in all of them.
    p_value: float | None

    @property
    def differs(self) -> bool:
        return self.p_value is not None and self.p_value < 1 - LEVEL


def balance(firsts: pl.DataFrame) -> list[Trait]:
    traits = []
    for label, value, is_share in TRAITS:
        arms = [
            firsts.filter(arm).select(value).to_series().drop_nulls()
            for arm in (IS_CALL_ARM, ~IS_CALL_ARM)
        ]
        if all(map(_may_be_described, arms)):
            call, control = (arm.cast(pl.Float64).to_numpy() for arm in arms)
            spread = math.sqrt((call.var(ddof=1) + control.var(ddof=1)) / 2)
            # Equal values can have a spread that is only rounding.
            gap = (call.mean() - control.mean()) / spread if spread > 1e-9 else 0
            traits.append(Trait(label, is_share, call.mean(), control.mean(), gap))
    return traits


def _may_be_described(values: pl.Series) -> bool:
    if values.dtype == pl.Boolean:
        return min(int(values.sum()), int((~values).sum())) >= FEWEST_OF_EACH
    return len(values) >= FEWEST_PATIENTS


def by_group(firsts: pl.DataFrame) -> list[Grouping]:
    """The p-values allow for there being several groupings, by Holm's method."""
    from statsmodels.stats.multitest import multipletests

    risk = pl.col("risk")
    band = pl.coalesce(
        pl.when(risk >= at).then(pl.lit(RISK_BANDS[at])) for at in reversed(RISK_BANDS)
    )
    firsts = firsts.with_columns(risk_band=band)
    found = [_grouping(firsts, name) for name in GROUPINGS if firsts[name].n_unique() > 1]
    tested = [each.p_value for each in found if each.p_value is not None]
    adjusted = iter(multipletests(tested, method="holm")[1] if tested else [])
    return [e if e.p_value is None else replace(e, p_value=float(next(adjusted))) for e in found]


def _grouping(firsts: pl.DataFrame, name: str) -> Grouping:
    hidden = _withheld(firsts, name)
    groups = [
        Group(group, Comparison.of(theirs, MISSED))
        for (group,), theirs in firsts.sort(name, nulls_last=True).group_by(
            name, maintain_order=True
        )
        if group not in hidden
    ]
    p_value = interaction([group.missed for group in groups]) if len(groups) > 1 else None
    return Grouping(GROUPINGS[name], groups, len(hidden), p_value)


def _withheld(firsts: pl.DataFrame, name: str) -> set[str | None]:
    """The dashboard's rule for each group, and no small count in either of its arms."""

    def counts(among: pl.Expr) -> dict[str | None, Visits]:
        sums = firsts.group_by(name).agg(
            visits=among.sum(),
            kept=(among & ~MISSED).sum(),
            missed=(among & MISSED).sum(),
            patient_bits=MEASURES["patient_bits"],
        )
        return {row.pop(name): Visits(**row) for row in sums.to_dicts()}

    def has_large_cells(arm: Visits) -> bool:
        return min(arm.kept, arm.missed) >= FEWEST_OF_EACH

    rules = [
        (counts(pl.col("arm").is_not_null()), is_publishable),
        *((counts(arm), has_large_cells) for arm in (IS_CALL_ARM, ~IS_CALL_ARM)),
    ]
    hidden: set[str | None] = set()
    for groups, is_large in rules:
        hidden = to_hide(groups, is_large, hidden)
    return hidden


def interaction(groups: list[Comparison]) -> float:
    """Cochran's test that the risk difference is the same in every group."""
    from scipy.stats import chi2

    def share(rate: Rate) -> float:
        return rate.events / rate.visits

    def variance(rate: Rate) -> float:
        smoothed = (rate.events + 1) / (rate.visits + 2)
        return smoothed * (1 - smoothed) / rate.worth

    differences = np.array([share(each.call) - share(each.control) for each in groups])
    weights = np.array([1 / (variance(each.call) + variance(each.control)) for each in groups])
    common = np.average(differences, weights=weights)
    return float(chi2.sf(weights @ (differences - common) ** 2, len(groups) - 1))
