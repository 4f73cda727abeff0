"""A row carries the first problem found with it, as a sentence."""

import polars as pl

PROBLEM = pl.col("problem")
FORBIDDEN = "It is about a clinic that this key is not allowed."
NOT_A_VISIT = "Its status says that it is not an appointment."
NO_SUCH_VISIT = "We hold no appointment with this id"


def flag(when: pl.Expr, cause: str | pl.Expr) -> pl.Expr:
    text = pl.lit(cause) if isinstance(cause, str) else cause
    return pl.coalesce(PROBLEM, pl.when(when).then(text))


def unknown_status(value: pl.Expr) -> pl.Expr:
    return pl.format(
        "status “{}” is not known, so the row is held. Say what it means under Held rows, in the "
        "source's status map or in the import profile, or give the status_reason that decides it. "
        "A visit with no known outcome is booked.",
        value.str.head(40).str.replace_all(r"\p{Cc}", " "),
    )
