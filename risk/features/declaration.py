"""How a family of features is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from risk.history import History

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Topic:
    """Features that tell one story, and so are explained together."""

    # Puts one visit's values into a receptionist's words, or gives None if there is nothing to say.
    wording: Callable[[Values], str | None]
    features: dict[str, pl.Expr]


@dataclass(frozen=True)
class Family:
    name: str
    topics: list[Topic]
    # Looks up what the features need besides the booking itself: one row for each visit.
    gather: Callable[[History, pl.DataFrame], pl.DataFrame] | None = None


def topic(**features: pl.Expr) -> Callable[[Callable[[Values], str | None]], Topic]:
    """Declares features, on the function that words them. Text is a category; all else a number."""
    return lambda wording: Topic(wording, features)


def days_between(earlier: pl.Expr, later: pl.Expr) -> pl.Expr:
    return (later - earlier).dt.total_days()
