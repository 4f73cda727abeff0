"""A row carries the first problem found with it, as a sentence."""

import polars as pl

PROBLEM = pl.col("problem")
FORBIDDEN = "It is about a clinic that this key is not allowed."


def flag(when: pl.Expr, cause: str | pl.Expr) -> pl.Expr:
    text = pl.lit(cause) if isinstance(cause, str) else cause
    return pl.coalesce(PROBLEM, pl.when(when).then(text))
