"""Geometry for the dashboard's charts, in per cent of the plot, so that text keeps its size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from django.utils.formats import date_format

from interventions.reports.figures import Visits
from interventions.reports.periods import Period
from risk.evidence.charts import Axis

MOST_LABELS = 7
# A rate over fewer visits is mostly chance. It is drawn faintly.
FEWEST_FOR_A_RATE = 30


@dataclass(frozen=True)
class Bar:
    label: Any
    figures: Any
    width: str
    is_faint: bool = False


@dataclass(frozen=True)
class Point:
    days: Period
    figures: Visits
    x: str
    y: str | None
    label: str
    is_faint: bool


def rate_bars(rows: list[tuple[Any, Visits]]) -> list[Bar]:
    axis = _rate_axis([figures for _, figures in rows])
    return [
        Bar(label, figures, _place(figures, axis, 0, 100) or "0", _is_few(figures))
        for label, figures in rows
    ]


def count_bars(rows: list[tuple[Any, int]]) -> list[Bar]:
    """Each one's figures are its count and its share of them all."""
    whole = sum(count for _, count in rows) or 1
    return [Bar(label, (n, n / whole), f"{100 * n / whole:.1f}") for label, n in rows]


def trend(series: Mapping[Period, Visits], is_weekly: bool) -> dict[str, Any]:
    axis = _rate_axis(list(series.values()))
    every = math.ceil(len(series) / MOST_LABELS)
    points = [
        Point(
            days,
            figures,
            x=f"{100 * (number + 0.5) / len(series):.1f}",
            y=_place(figures, axis, 100, 0),
            label="" if number % every else date_format(days.first, "j M" if is_weekly else "M Y"),
            is_faint=_is_few(figures) or not (days.days == 7 if is_weekly else days.is_finished),
        )
        for number, (days, figures) in enumerate(series.items())
    ]
    return {
        "is_weekly": is_weekly,
        "points": points,
        "lines": [(start, end) for start, end in pairwise(points) if start.y and end.y],
        "ticks": [(axis.place(rate, 100, 0), f"{100 * rate:.3g}%") for rate in axis.ticks()],
    }


def _is_few(figures: Visits) -> bool:
    return figures.counted < FEWEST_FOR_A_RATE


def _rate_axis(rows: list[Visits]) -> Axis:
    return Axis.covering([figures.miss_rate or 0 for figures in rows])


def _place(figures: Visits, axis: Axis, start: int, end: int) -> str | None:
    rate = figures.miss_rate
    return None if rate is None else axis.place(rate, start, end)
