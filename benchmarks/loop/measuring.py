"""What the stored scores and lists were worth, against what would have happened with no call."""

import numpy as np
import polars as pl

from benchmarks.loop.living import Setting
from interventions.models import Decision
from interventions.queues import Queue
from risk.evidence.metrics import mean_and_error
from scheduling import bulk
from scheduling.simulation.system import System

RISK, TRUE_RISK = pl.col("risk"), pl.col("true_risk")


def decisions_with_truth(system: System) -> pl.DataFrame:
    """Every night's decisions, oldest first. It names only made-up patients."""
    decisions = bulk.read(
        Decision.objects.all(),
        "queue",
        night="run__date",
        appointment_id="appointment__external_id",
        moment="score__scored_at",
        risk="score__risk",
        confirmed="score__features__confirmed",
    ).sort("moment", "appointment_id")
    truth = system.truth.select(
        *("appointment_id", "patient_id", "day", "would_miss", "is_called_off"),
        usual_risk=RISK.mean().over("patient_id"),
    )
    return (
        decisions.with_columns(true_risk=system.risks_at(decisions))
        .join(truth, "appointment_id", maintain_order="left")
        .with_columns(confirmed=pl.col("confirmed").cast(pl.Float64) > 0)
    )


def top_of_each_day(decisions: pl.DataFrame, setting: Setting) -> pl.DataFrame:
    """As many as there are calls, by each visit's first score, which no call has yet affected."""
    first = decisions.unique("appointment_id", keep="first", maintain_order=True)
    open_to_calls = first.filter(~pl.col("confirmed"), ~pl.col("is_called_off"))
    place = RISK.rank("ordinal", descending=True).over("day")
    return open_to_calls.filter(place <= setting.outreach)


def figures(decisions: pl.DataFrame, setting: Setting) -> dict[str, tuple[float, float]]:
    """Each with its standard error, over the visits of these nights."""
    top = top_of_each_day(decisions, setting)
    investigated = decisions.filter(queue=Queue.INVESTIGATE.value)
    by_night = (
        decisions.group_by("night")
        .agg(pl.col("patient_id").filter(queue=Queue.INVESTIGATE.value).n_unique())["patient_id"]
        .to_numpy()
    )
    # A patient's other visits join the call, but it is the riskiest that was found unusual.
    unusual = investigated.sort("risk").unique(["night", "patient_id"], keep="last")
    return {
        "given": _mean(top, RISK),
        "true": _mean(top, TRUE_RISK),
        "gap": _mean(top, RISK - TRUE_RISK),
        "missed": _mean(top, pl.col("would_miss")),
        "investigated": mean_and_error(by_night.astype(float), np.arange(len(by_night))),
        "rise": _mean(unusual, TRUE_RISK - pl.col("usual_risk")),
    }


def _mean(rows: pl.DataFrame, value: pl.Expr) -> tuple[float, float]:
    """In points. The error allows for repeat patients."""
    if rows.is_empty():
        return np.nan, np.nan
    values = rows.select(100 * value.cast(pl.Float64)).to_series().to_numpy()
    return mean_and_error(values, rows["patient_id"].to_numpy())
