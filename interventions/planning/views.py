from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from interventions.planning.comparison import compare
from interventions.planning.forecasts import FEWEST_PATIENTS, ClinicDay, forecast
from interventions.planning.forms import ProposalForm
from interventions.planning.past import track_record
from interventions.reports.forms import ScopeForm
from interventions.reports.views import report_page
from risk.planning.attendance import COVERAGE, FEWEST_DAYS


def expected_attendance(request: HttpRequest) -> HttpResponse:
    form, shown = ScopeForm(request.GET.dict(), request.user), {}
    if form.is_valid() and form.clinics:
        record = track_record()
        limits = {"rate": COVERAGE, "days": FEWEST_DAYS, "patients": FEWEST_PATIENTS}
        shown = {"record": record, "limits": limits, **_by_day(forecast(form.clinics, record))}
    return report_page(request, "attendance", _("Expected attendance"), form, **shown)


def diary_what_if(request: HttpRequest) -> HttpResponse:
    form = ProposalForm(request.GET.dict(), request.user)
    is_asked = form.is_valid() and form.clinics
    comparison = compare(form.clinics, form.days, form.proposal) if is_asked else None
    return report_page(request, "what_if", _("Diary what-if"), form, comparison=comparison)


def _by_day(forecasts: Sequence[ClinicDay]) -> dict[str, Any]:
    """A row for each clinic and then its providers. A day with nothing booked has no cell."""
    days, rows = sorted({each.day for each in forecasts}), []

    def add(name: str | None, cells: dict, is_clinic: bool) -> None:
        in_order = [(day in cells, cells.get(day)) for day in days]
        rows.append({"name": name, "is_clinic": is_clinic, "cells": in_order})

    for clinic, group in groupby(forecasts, lambda each: each.clinic):
        theirs = list(group)
        add(clinic.name, {each.day: each.figures for each in theirs}, is_clinic=True)
        names = {name for each in theirs for name in each.providers}
        for name in sorted(names, key=lambda name: (name is None, name)):
            cells = {each.day: each.providers[name] for each in theirs if name in each.providers}
            add(name, cells, is_clinic=False)
    return {"days": days, "rows": rows}
