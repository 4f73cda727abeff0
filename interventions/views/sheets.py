"""A list to take away: on paper or as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import phonenumbers
import polars as pl
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import avoid_wrapping
from django.utils.text import slugify
from django.utils.translation import gettext as _

from interventions.phones import Number
from scheduling import audit
from scheduling.admin.base import actor
from scheduling.downloads import attachment
from scheduling.models import Appointment, Patient
from scheduling.spreadsheets import guarded


@dataclass(frozen=True)
class Sheet:
    title: str
    subtitle: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    patients: Sequence[int]

    def response(self, request: HttpRequest, form: str) -> HttpResponse:
        if form not in ("csv", "print"):
            raise Http404
        what = f"{self.title}, {self.subtitle} ({form})"
        audit.record(audit.Action.EXPORTED, what, by=actor(request), patients=self.patients)
        if form == "print":
            cells = [[_on_paper(cell) for cell in row] for row in self.rows]
            context = {"sheet": self, "cells": cells, "now": timezone.now()}
            return render(request, "interventions/sheet.html", context)
        cells = [[_in_a_file(cell) for cell in row] for row in self.rows]
        table = pl.DataFrame(cells, dict.fromkeys(self.columns, pl.String), orient="row")
        table = table.select(guarded(pl.nth(n)).alias(c) for n, c in enumerate(self.columns))
        name = slugify(f"{self.title} {self.subtitle}") + ".csv"
        # The mark is how Excel knows that the file is UTF-8.
        return attachment(table.write_csv(include_bom=True), name)


def patient_columns() -> list[str]:
    return [_("Patient"), _("Born"), _("Record number")]


def patient_cells(patient: Patient) -> list[Any]:
    return [patient, patient.birth_date, patient.record_number]


def visit_cell(visit: Appointment) -> str:
    return f"{visit.when}, {visit.clinic}"


def phones_cell(numbers: Sequence[Number], country: str) -> list[str]:
    return [
        _("%s (carer)") % text if number.is_carers else text
        for number in numbers
        if not number.is_wrong
        for text in [_spaced(number.text, country)]
    ]


def _in_a_file(cell: Any) -> str:
    return "; ".join(cell) if isinstance(cell, list) else str(cell or "")


def _on_paper(cell: Any) -> str:
    """A date or a phone number is misread if it breaks across lines."""
    if isinstance(cell, date):
        return avoid_wrapping(date_format(cell))
    return "\n".join(map(avoid_wrapping, cell)) if isinstance(cell, list) else str(cell or "")


def _spaced(text: str, country: str) -> str:
    """A spreadsheet takes bare digits for a quantity, and +1-212-555-0100 for a sum."""
    try:
        number = phonenumbers.parse(text, country or None)
    except phonenumbers.NumberParseException:
        return text
    if not (text.isdecimal() or text.startswith("+")):
        return text
    return phonenumbers.format_out_of_country_calling_number(number, country or "ZZ")
