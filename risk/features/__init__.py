"""The one feature function, for training, backtests and the night."""

import json
from collections.abc import Iterable, Mapping

import polars as pl

from risk.features import (
    attendance,
    booking,
    calendar,
    clinic,
    engagement,
    habits,
    household,
    patient,
    weather,
)
from risk.history import History
from risk.regression import Vector
from scheduling.columns import EXTRA_PREFIX

# The features that later families use, which is why the families keep this order.
BUILT_ON = ("clinic_miss_rate", "lifetime_miss_rate")
FAMILIES = [
    module.FAMILY
    for module in (
        clinic,
        attendance,
        habits,
        household,
        engagement,
        patient,
        booking,
        calendar,
        weather,
    )
]
FEATURES = {name: each for family in FAMILIES for name, each in family.features.items()}
TOPIC_OF = {name: topic for f in FAMILIES for topic in f.topics for name in topic.features}


def compute_features(history: History, visits: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `History.awaited`'s visits, from what was known before its `moment`."""
    visits = visits.with_columns(today=history.clocks.wall_time(pl.col("moment")).dt.date())
    features: list[pl.Series] = []
    for family in FAMILIES:
        gathered = family.gather(history, visits) if family.gather else []
        known = pl.concat([visits, *gathered], how="horizontal")
        declared = known.select(**{name: each.value for name, each in family.features.items()})
        visits = visits.hstack([each for each in declared if each.name in BUILT_ON])
        features.extend(declared.with_columns(pl.exclude(pl.String).cast(pl.Float32)))
    return pl.DataFrame([*features, *_extras(visits["extras"])])


def by_topic(contributions: Mapping[str, Vector]) -> dict[str, Vector]:
    totals: dict[str, Vector] = {}
    for name, share in contributions.items():
        topic = _topic_name(name)
        totals[topic] = totals.get(topic, 0) + share
    return totals


def title_of(name: str) -> str:
    """Of a topic, or of an extra column."""
    titles = {topic.name: topic.title for topic in TOPIC_OF.values()}
    return str(titles.get(name) or name.removeprefix(EXTRA_PREFIX).replace("_", " ").capitalize())


def topic_titles(features: Iterable[str]) -> list[str]:
    return sorted({title_of(_topic_name(name)) for name in features})


def _topic_name(feature: str) -> str:
    """A profile's extra column is a topic of its own."""
    return TOPIC_OF[feature].name if feature in TOPIC_OF else feature


def _extras(extras: pl.Series) -> list[pl.Series]:
    """The columns that an import profile named, as text."""
    values = {text: json.loads(text) for text in extras.drop_nulls().unique()}
    return [
        extras.replace_strict(
            {text: each.get(name) for text, each in values.items()}, return_dtype=pl.String
        ).alias(EXTRA_PREFIX + name)
        for name in sorted({name for each in values.values() for name in each})
    ]
