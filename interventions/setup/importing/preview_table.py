"""Words for a preview's values. Months are named, so that a wrong date order shows."""

from datetime import date, datetime
from typing import Any

from django.utils import dateformat
from django.utils.translation import gettext as _

from interventions.setup.importing.columns_form import label_of
from scheduling.imports.previews import Preview
from scheduling.statuses import meaning_choices


def preview_table(preview: Preview) -> dict[str, Any]:
    rows = [
        {
            "line": row["line"],
            "problem": _problem(row),
            "cells": [_cell(row, n) for n in preview.names],
        }
        for row in preview.rows
    ]
    return {"headings": [label_of(name) for name in preview.names], "rows": rows}


def _problem(row: dict[str, Any]) -> str:
    if row["problem"]:
        return _("Rejected: %s") % str(row["problem"])
    if row.get("unknown_status"):
        return _("Held until the status “%s” is mapped.") % str(row["unknown_status"])
    return ""


def _cell(row: dict[str, Any], name: str) -> str:
    match value := row[name]:
        case None:
            return ""
        case bool():
            return _("Yes") if value else _("No")
        case datetime() if row[f"{name}_has_time"]:
            zone = " UTC" if row[f"{name}_is_utc"] else ""
            return dateformat.format(value, "j M Y, H:i") + zone
        case date():
            return dateformat.format(value, "j M Y")
        case str() if name == "status":
            return dict(meaning_choices())[value]
    return str(value)
