"""Puts an exported row into words that a patient can read."""

from datetime import date, datetime
from typing import Any

from django.db.models import Field
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from privacy.inventory import Table
from scheduling.clock import ALWAYS

SHARES = ("risk", "late_cancellation_risk", "baseline")


def in_words(table: Table, row: dict[str, Any]) -> list[tuple[str, str]]:
    """A label and a value for each field that is filled in."""
    fields = {field.name: field for field in table.model._meta.fields}
    return [
        (_label(fields[name]), _words(fields[name], value))
        for name, value in row.items()
        if value not in (None, "", {})
    ]


def _label(field: Field) -> str:
    return _("Number") if field.primary_key else capfirst(str(field.verbose_name))


def _words(field: Field, value: Any) -> str:
    if field.name in SHARES:
        return f"{value:.1%}"
    if field.is_relation and isinstance(value, int):
        return _("Number %d") % value
    return str(dict(field.flatchoices).get(value, value)) if field.choices else _plain(value)


def _plain(value: Any) -> str:
    match value:
        case bool():
            return _("Yes") if value else _("No")
        case datetime() if value == ALWAYS:
            return _("The start")
        case datetime():
            return date_format(timezone.localtime(value), "j M Y, H:i T")
        case date():
            return date_format(value, "j M Y")
        case float():
            return f"{value:.6g}"
        case dict():
            filled = ((name, each) for name, each in value.items() if each is not None)
            return "; ".join(f"{name.replace('_', ' ')}: {_plain(each)}" for name, each in filled)
    return str(value)
