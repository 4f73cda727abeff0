"""Applies rows that are about a visit, and whatever they say of its patient and clinic."""

import polars as pl

from scheduling.ingest.appointments import apply_rows
from scheduling.ingest.delivery import Delivery
from scheduling.ingest.directory import register
from scheduling.ingest.patients import heed_stops, link_patients, update_patients
from scheduling.ingest.problems import FORBIDDEN, PROBLEM
from scheduling.ingest.screening import screen
from scheduling.ingest.timing import Timing
from scheduling.models import Batch


def apply_appointment_rows(rows: pl.DataFrame, batch: Batch, delivery: Delivery) -> pl.DataFrame:
    """Returns each `line`'s `result`, `problem` and `appointment_id`, and if it `is_held`."""
    rows = screen(rows, batch, delivery)
    timing = Timing.of(batch, rows)
    results = rows.select("line", "appointment_id", "problem", result=pl.lit("rejected"))
    results = results.with_columns(is_held=PROBLEM.is_null())

    if len(usable := rows.filter(PROBLEM.is_null())):
        usable = register(usable, batch.source, delivery.reading)
        usable, patients = link_patients(usable, batch, timing)
        applied = apply_rows(usable, batch, timing)
        accepted = usable.join(applied.filter(result="rejected"), "line", "anti")
        changed_patient = update_patients(accepted, patients, batch, timing)
        result = pl.col("result")
        results = results.update(applied, on="line").with_columns(
            pl.when(pl.col("line").is_in(changed_patient.implode()))
            .then(result.replace("unchanged", "updated"))
            .otherwise(result)
        )

    rejected = rows.join(results.filter(result="rejected"), "line", "semi")
    heed_stops(rejected.filter("is_in_line", PROBLEM.ne_missing(FORBIDDEN)), batch, timing)
    return results
