"""Gathers all that is held about one patient, and nothing about any other."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Field, Model, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from interventions.models import Participant, Silence
from privacy.inventory import OTHER_TABLES, PATIENT_TABLES, Class, Table
from privacy.removal import among
from privacy.requests.finding import rows_of
from privacy.requests.others import is_about_another, without_others
from privacy.requests.person import Person
from privacy.requests.reading import in_words
from privacy.requests.rejected_rows import rejected_rows_of
from scheduling import audit
from scheduling.models import AuditEntry
from scheduling.models.audit import AuditedPatient

FORMATS = ("html", "json")
Tables = dict[Table, list[dict[str, Any]]]


def export(person: Person, format: str, *, by: str) -> str | None:
    """None if nothing is held about them."""
    if not (tables := gather(person)):
        return None
    audit.record(audit.Action.EXPORTED, "All of a patient's data", by=by, patients=person.numbers)
    if format == "json":
        held = {table.label: rows for table, rows in tables.items()}
        document = {"exported_at": timezone.now(), "tables": held}
        return json.dumps(document, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1)
    sections = [(table, [in_words(table, row) for row in rows]) for table, rows in tables.items()]
    return render_to_string("privacy/patient_data.html", {"person": person, "sections": sections})


def gather(person: Person) -> Tables:
    found = rows_of(person, rejected_rows_of(person).certain)
    links = AuditedPatient.objects.filter(patient__in=person.numbers)
    sources: dict[type[Model], QuerySet] = {model: among(model, found) for model in found} | {
        # Erasure leaves these, with nothing in them that leads to the patient.
        AuditEntry: AuditEntry.objects.filter(pk__in=links.values("entry")),
        Participant: Participant.objects.filter(patient__in=person.numbers),
        Silence: Silence.objects.filter(address__in=person.addresses),
    }
    tables = {}
    for table in PATIENT_TABLES:
        if (rows := sources.get(table.model)) is not None:
            theirs = rows.exclude(is_about_another(table.model, person)).order_by("pk")
            tables[table] = [_values(row, table) for row in theirs.select_related(*_named(table))]
    return {table: rows for table, rows in tables.items() if rows}


def _values(row: Model, table: Table) -> dict[str, Any]:
    shown = [f for f in row._meta.fields if table.fields.get(f.name) != Class.CONCEALED]
    return without_others(row, {field.name: _value(row, field) for field in shown})


def _value(row: Model, field: Field) -> Any:
    """A link to another of their rows is its number. A clinic or a caller is given by name."""
    value = field.value_from_object(row)
    return str(getattr(row, field.name)) if value and _is_named(field) else value


def _named(table: Table) -> list[str]:
    return [field.name for field in table.model._meta.fields if _is_named(field)]


def _is_named(field: Field) -> bool:
    """A delivery is not, because it goes by the name of its file."""
    other = field.related_model
    label = other._meta.label if isinstance(other, type) else ""
    return label in OTHER_TABLES and label != "scheduling.Batch"
