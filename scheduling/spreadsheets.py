"""Keeps users' text from being run as a formula when a CSV file is opened in a spreadsheet."""

import polars as pl

# Apostrophes are included so that guarding can be undone exactly.
FORMULA = r"'*[=+\-@\t\r]"
PHONE_NUMBER = r"^\+[0-9][0-9 ().-]*$"


def guarded(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(f"^{FORMULA}") & ~text.str.contains(PHONE_NUMBER)
    return pl.when(~risky).then(text).otherwise("'" + text)


def unguarded(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^'{FORMULA}")).then(text.str.slice(1)).otherwise(text)
