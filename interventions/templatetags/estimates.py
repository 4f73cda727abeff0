"""Estimates as text."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from django import template
from django.utils.formats import number_format
from django.utils.html import format_html
from django.utils.translation import gettext as _

from interventions.pilots.results.effort import PerMiss
from interventions.pilots.results.intervals import Comparison, Estimate
from risk.evidence.charts import Axis

register = template.Library()
NOTHING, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


@register.filter
def figure(value: float, decimals: int = 0, unit: str = "", plus: str = "") -> str:
    if math.isinf(value):
        return "∞"
    rounded = round(value, decimals)
    sign = MINUS if rounded < 0 else plus if rounded else ""
    digits = number_format(f"{abs(rounded):.{decimals}f}", decimals, force_grouping=True)
    return f"{sign}{unit}{digits}"


@register.filter
def money(amount: float, currency: str, decimals: int = 0) -> str:
    unit = f"{currency}\N{NO-BREAK SPACE}" if currency.isalpha() else currency
    return figure(amount, decimals, unit)


@register.filter
def price(amount: float, currency: str) -> str:
    return money(amount, currency, 2 if amount % 1 else 0)


@register.filter
def interval(estimate: Estimate | None, decimals: int = 0) -> str:
    return _spelled(estimate, lambda value: figure(value, decimals))


@register.filter
def points(estimate: Estimate | None, decimals: int = 1) -> str:
    """A difference of rates, in percentage points."""
    return _spelled(estimate, lambda value: figure(100 * value, decimals, plus="+"))


@register.filter
def per_100(estimate: Estimate | None) -> str:
    return interval(estimate and estimate.times(100), 1)


@register.filter
def money_interval(estimate: Estimate | None, currency: str) -> str:
    return _spelled(estimate, lambda value: money(value, currency))


@register.filter
def per_miss(amount: PerMiss | None, currency: str = "") -> str:
    if not amount:
        return NOTHING
    if amount.value is None or amount.least is None:
        return _("No fall in misses")
    decimals = (2 if currency else 1) * (amount.value < 10)
    value, least = (money(each, currency, decimals) for each in (amount.value, amount.least))
    if amount.most is None:
        return _with_range(value, _("%s or more") % least)
    return _with_range(value, _between(least, money(amount.most, currency, decimals)))


@register.inclusion_tag("interventions/pilot_reports/whisker.html")
def whisker(estimate: Estimate | None, reach: float) -> dict[str, str]:
    """A difference and its interval, on a line from -`reach` to `reach`."""
    axis = Axis(-reach, reach, reach)
    return (
        {name: axis.place(it, 2, 98) for name, it in asdict(estimate).items()} if estimate else {}
    )


@register.filter
def reach_of(rows: Iterable[tuple[Any, Comparison]]) -> float:
    """The furthest that any of a table's intervals goes from zero."""
    ends = (end for _label, arms in rows if (it := arms.difference) for end in (it.low, it.high))
    return max(map(abs, ends), default=1)


def _spelled(estimate: Estimate | None, spell: Callable[[float], str]) -> str:
    if not estimate:
        return NOTHING
    return _with_range(spell(estimate.value), _between(spell(estimate.low), spell(estimate.high)))


def _between(low: str, high: str) -> str:
    return _("%(low)s to %(high)s") % {"low": low, "high": high}


def _with_range(value: str, limits: str) -> str:
    return format_html('{} <span class="su-range">({})</span>', value, limits)
