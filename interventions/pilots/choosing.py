"""Which patients a round enrols, and the strata within which they are randomised."""

import polars as pl

from interventions.routing import IS_AT_RISK, RISK
from risk.evidence.summary import RULES

SIMPLE_RULE = RULES["previous_miss_then_lead_time"]
RISK_BANDS = [0.1, 0.15, 0.2, 0.3, 0.4]


def choose(visits: pl.DataFrame, count: int, against_rule: bool) -> pl.DataFrame:
    """Up to `count` patients, as the visit that ranks each, with `by_model` and `by_rule`.

    Against the rule, the model and the rule each pick as many as the other, and some pick the same.
    """
    model = _ranked(visits.filter(IS_AT_RISK), RISK)
    if not against_rule:
        return model.head(count).with_columns(by_model=True, by_rule=False).drop("place")
    rule = _ranked(visits, SIMPLE_RULE)
    both = pl.concat([model.with_columns(by_model=True), rule.with_columns(by_model=False)])
    first_picked = both.group_by("person").agg(pl.min("place"))["place"].sort()
    picks = min(len(model), first_picked[count]) if count < len(first_picked) else len(model)
    return (
        both.filter(pl.col("place") < picks)
        .with_columns(
            by_model=pl.col("by_model").any().over("person"),
            by_rule=(~pl.col("by_model")).any().over("person"),
        )
        .unique("person", keep="first", maintain_order=True)
        .sort("place", maintain_order=True)
        .drop("place")
    )


def stratum() -> pl.Expr:
    band = pl.sum_horizontal(edge <= RISK for edge in RISK_BANDS)
    picked_by = (
        pl.when(~pl.col("by_rule"))
        .then(pl.lit("model"))
        .when("by_model")
        .then(pl.lit("both"))
        .otherwise(pl.lit("rule"))
    )
    return pl.format("{}/{}/{}", pl.col("specialty").fill_null(""), band, picked_by)


def _ranked(visits: pl.DataFrame, rank: pl.Expr) -> pl.DataFrame:
    best_first = visits.sort(-rank, "day", "appointment")
    return best_first.unique("person", keep="first", maintain_order=True).with_row_index("place")
