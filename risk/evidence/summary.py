"""All the figures for some scored visits whose outcomes are known, as plain data."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from risk.evidence.capacity import Capacity, called, caught
from risk.evidence.fairness import audit_fairness, is_large, with_groups
from risk.evidence.metrics import (
    auroc,
    by_threshold,
    calibration_curve,
    calibration_slope,
    with_intervals,
)
from risk.learning.examples import Examples
from risk.regression import log_odds_of
from risk.weights import WEIGHT, effective_count, weighted_mean

# What a clinic could do without a model: how each rule ranks visits.
LEAD_DAYS = pl.col("lead_days").fill_null(0)
RULES = {
    "smoothed_miss_rate": pl.col("miss_rate"),
    "previous_miss_then_lead_time": (pl.col("misses") > 0) * 100_000 + LEAD_DAYS,
    "longest_lead_time": LEAD_DAYS,
}


def summarise(
    scored: Examples, capacity: Capacity, clinic_names: Mapping[int, str]
) -> dict[str, Any]:
    """The visits have a `risk`. Figures that need both outcomes are null without them."""
    rows = with_groups(scored).hstack(scored.features.select(**RULES))
    rows = rows.with_columns(called=called("risk", capacity))
    risk, missed = pl.col("risk"), pl.col("missed").cast(pl.Float64)
    level = {
        "visits": pl.len(),
        "mean_risk": weighted_mean(risk),
        "miss_rate": weighted_mean(missed),
    }
    log_odds = log_odds_of(rows["risk"])
    # Risks that are all alike have no slope to speak of.
    has_slope = scored.rarer_outcome > 0 and log_odds.std() > 0.05
    slope = calibration_slope(log_odds, scored.missed, scored.weights)[0] if has_slope else None

    def ranking(score: str) -> dict[str, float | None]:
        return {"auroc": rows.select(auroc(score)).item(), **caught(rows, score, capacity)}

    def each(**by: pl.Expr) -> pl.DataFrame:
        figures = (
            rows.with_columns(**by).group_by(*by).agg(is_large=is_large(), auroc=auroc(), **level)
        )
        return figures.filter("is_large").drop("is_large").sort(*by)

    clinics = each(clinic=pl.col("clinic"))
    names = pl.col("clinic").replace_strict(clinic_names, default=None, return_dtype=pl.String)
    return {
        **rows.select(
            **level,
            brier=weighted_mean((risk - missed) ** 2),
            controls=(WEIGHT > 1).sum(),
            effective_visits=effective_count(),
        ).row(0, named=True),
        **ranking("risk"),
        **with_intervals(rows),
        "listed": len(scored.features_with_listed) - len(scored),
        "calibration_slope": slope,
        "capacity": str(capacity),
        "rules": {name: ranking(name) for name in RULES},
        "calibration": calibration_curve(rows).to_dicts(),
        "thresholds": by_threshold(rows).to_dicts(),
        "weeks": each(week=pl.col("day").dt.truncate("1w").cast(pl.String)).to_dicts(),
        "clinics": clinics.with_columns(name=names).sort("name").to_dicts(),
        "small_clinics": rows["clinic"].n_unique() - len(clinics),
        "fairness": audit_fairness(rows),
    }
