"""How a family of features is declared."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl
from django.utils.functional import Promise

from risk.history import History

Values = Mapping[str, Any]
Wording = Callable[[Values], str | None]


@dataclass(frozen=True)
class Feature:
    """Text is a category. Anything else is a number."""

    value: pl.Expr
    is_input: bool = True
    # Trees may not let a higher value lower the risk, which keeps them steady when times change.
    is_rising: bool = False
    # Taken on trust from the source, which may have changed it after the visit.
    is_as_given: bool = False


def rising(value: pl.Expr) -> Feature:
    return Feature(value, is_rising=True)


def as_given(value: pl.Expr) -> Feature:
    return Feature(value, is_as_given=True)


def kept_aside(value: pl.Expr) -> Feature:
    """For wording, the simple rules or other features. No model learns from it."""
    return Feature(value, is_input=False)


@dataclass(frozen=True)
class Topic:
    """Features that tell one story, and so are explained together."""

    name: str
    title: str | Promise
    # Puts one visit's values into a receptionist's words, or gives None if there is nothing to say.
    wording: Wording
    features: dict[str, Feature]


@dataclass(frozen=True)
class Family:
    name: str
    title: str | Promise
    about: Literal["patient", "booking"]
    topics: list[Topic]
    # Looks up what the features need besides the booking and the patient: a row for each visit.
    gather: Callable[[History, pl.DataFrame], list[pl.DataFrame]] | None = None

    @property
    def features(self) -> dict[str, Feature]:
        return {name: each for topic in self.topics for name, each in topic.features.items()}


def topic(title: str | Promise, /, **features: pl.Expr | Feature) -> Callable[[Wording], Topic]:
    """Declares features, on the function that words them."""
    declared = {n: f if isinstance(f, Feature) else Feature(f) for n, f in features.items()}
    return lambda wording: Topic(wording.__name__, title, wording, declared)


def days_between(earlier: pl.Expr, later: pl.Expr) -> pl.Expr:
    return (later - earlier).dt.total_days()


def category(name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase()
