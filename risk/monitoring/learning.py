"""Whether calling leaves enough visits to themselves for the model to learn from."""

from datetime import datetime

import polars as pl

from risk.history import History
from risk.learning.thinning import ENOUGH_SEEN
from risk.monitoring.findings import Finding

CHECK = "Visits to learn from"
FEWEST_VISITS = 200
CLINICS_NAMED = 5


def check_learning(history: History, now: datetime) -> Finding:
    """The history holds the visits that were scored lately, with the pilots' controls."""
    weights = history.labels(now).select("appointment", "weight")
    visits = history.over(now).join(weights, "appointment", "left")
    if len(visits) < FEWEST_VISITS:
        return Finding(CHECK, "Too few scored visits have an outcome yet.", None)
    seen, controls = pl.sum("weight") / pl.len(), (visits["weight"] > 1).sum()
    listed = visits.select(pl.mean("listed")).item()
    said = f"Of {len(visits):,} recent visits, {listed:.0%} were listed for a call"
    said += f", and {controls:,} were a pilot's controls." if controls else "."
    if visits.select(seen).item() >= ENOUGH_SEEN:
        return Finding(CHECK, said, True)
    clinics = visits.group_by("clinic").agg(seen=seen).filter(pl.col("seen") < ENOUGH_SEEN)
    worst = clinics.sort("seen", "clinic")["clinic"].head(CLINICS_NAMED)
    names = ", ".join(history.clinic_names[clinic] for clinic in worst)
    return Finding(
        CHECK,
        f"{said} The model can't learn from those, so nothing shows whether high risks are still "
        "right, and they tend to slip too low. Seek approval for a standing hold-out under Pilots, "
        f"or list fewer visits. Most affected: {names}.",
        False,
    )
