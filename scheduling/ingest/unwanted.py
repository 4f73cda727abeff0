"""Skips rows that would bring back what was erased or purged. Nothing of them is stored."""

import polars as pl
from django.dispatch import Signal

from scheduling.ingest.delivery import SKIPPED
from scheduling.ingest.problems import PROBLEM
from scheduling.models import Batch

ERASED = "It is about a patient who has been erased."
TOO_OLD = "It is older than the retention period."
# Each receiver takes the `rows` and their `batch`, and returns an expression for those causes.
asking_what_is_unwanted = Signal()


def flag_unwanted(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """This outranks any other problem, because a rejected or held row would be kept."""
    answers = asking_what_is_unwanted.send(Batch, rows=rows, batch=batch)
    if not (causes := [cause for _receiver, cause in answers if cause is not None]):
        return rows
    cause = pl.coalesce(causes)
    return rows.with_columns(
        pl.when(cause.is_null()).then(pl.col("^unknown_status$")),
        problem=pl.coalesce(cause, PROBLEM),
    )


def skip_unwanted(results: pl.DataFrame) -> pl.DataFrame:
    is_unwanted = PROBLEM.is_in([ERASED, TOO_OLD])
    return results.with_columns(
        result=pl.when(is_unwanted).then(pl.lit(SKIPPED)).otherwise("result")
    )
