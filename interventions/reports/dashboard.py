"""Lays tallies out for the dashboard."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _

from interventions.models import Barrier, Intervention
from interventions.reports import charts, figures
from interventions.reports.counting import GROUPS, LEAD_BANDS, Fate
from interventions.reports.disclosure import publishable
from interventions.reports.figures import Calls, Visits
from interventions.reports.periods import Period
from interventions.reports.tallies import Tallies
from scheduling.models import Clinic


def dashboard_figures(
    tallies: Tallies, clinics: Sequence[Clinic], period: Period
) -> dict[str, Any]:
    visits, calls = tallies.visits, figures.sum_calls(tallies.calls)
    fates = figures.split(visits, "fate")
    listed = {fate: fates.get(fate.value, Visits()).listed for fate in Fate}
    return {
        "total": figures.total(visits),
        "trend": charts.trend(figures.over_time(visits, period), figures.is_weekly(period)),
        "breakdowns": _breakdowns(visits, clinics),
        "calls": calls,
        "results": charts.count_bars(
            [(label, calls.results.get(result, 0)) for result, label in Intervention.Result.choices]
        ),
        "barriers": _barriers(calls),
        "helps": Barrier.Help.labels,
        "fates": charts.count_bars([(fate.label, count) for fate, count in listed.items()]),
        "expired": listed[Fate.EXPIRED],
        "groups": _groups(visits),
    }


def _breakdowns(visits: pl.DataFrame, clinics: Sequence[Clinic]) -> list[dict[str, Any]]:
    def chart(title: str, heading: str, rows: Mapping, label: Callable[[Any], Any]) -> dict:
        named = [(_("Not known") if key is None else label(key), row) for key, row in rows.items()]
        # A row with only walk-ins or timely cancellations has nothing to say.
        bars = charts.rate_bars([(name, row) for name, row in named if row.counted + row.unknown])
        return {"title": title, "heading": heading, "bars": bars}

    names = {clinic.pk: clinic.name for clinic in clinics}
    ranked = dict(sorted(figures.by_clinic(visits).items(), key=lambda c: -(c[1].miss_rate or 0)))
    weekdays = figures.by_weekday(visits)
    hours, leads = (figures.by_number(visits, by) for by in ("hour", "lead"))
    return [
        chart(_("By clinic"), _("Clinic"), ranked, names.get),
        chart(_("By weekday"), _("Day"), weekdays, lambda day: WEEKDAYS[day - 1]),
        chart(_("By hour, on the clinic's clock"), _("From"), hours, "{:02}:00".format),
        chart(_("By lead time"), _("Booked ahead"), leads, LEAD_BANDS.get),
    ]


def _barriers(calls: Calls) -> list[tuple[Any, int, list[int]]]:
    """Commonest first: each barrier, how often it came up, and how often with each kind of help."""
    helped = {
        label: [calls.barriers.get((kind, help), 0) for help in Barrier.Help.values]
        for kind, label in Barrier.Kind.choices
    }
    rows = [(label, sum(counts), counts) for label, counts in helped.items() if any(counts)]
    return sorted(rows, key=lambda row: -row[1])


def _groups(visits: pl.DataFrame) -> list[dict[str, Any]]:
    tables = []
    for name, title in GROUPS.items():
        groups = figures.split(visits, name)
        if any(groups):
            shown = publishable(groups)
            tables.append({"title": title, "shown": shown, "hidden": len(groups) - len(shown)})
    return tables
