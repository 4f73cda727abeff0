"""What a saved admin form changed, in words for the audit log, and how that is read back."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django import forms
from django.apps import apps
from django.core.exceptions import FieldDoesNotExist
from django.db.models import Model, QuerySet
from django.forms.utils import pretty_name
from django.utils.choices import flatten_choices
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from scheduling.models import Appointment, AuditEntry, Patient

Changes = dict[str, tuple[str, str]]


class Change(NamedTuple):
    label: str
    old: str
    new: str


def form_changes(form: forms.BaseForm, *, is_new: bool) -> Changes:
    before = {} if is_new else _before(form)
    pairs = {name: (before.get(name, ""), new) for name, new in _after(form).items()}
    return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


def inline_changes(formset: Any) -> Changes:
    """One change for each row, named app_label.model:position."""
    changes = {}
    for position, form in enumerate(formset.forms):
        is_new, is_deleted = form in formset.extra_forms, form in formset.deleted_forms
        if not form.has_changed() or (is_new and is_deleted):
            continue
        old = "" if is_new else _as_row(form, _before(form))
        new = "" if is_deleted else _as_row(form, _after(form))
        if old != new:
            changes[f"{formset.model._meta.label_lower}:{position}"] = (old, new)
    return changes


def changes_in(entry: AuditEntry, reader: Any = None) -> Iterator[Change]:
    """Labelled for reading. Rows of an inline that the reader may not view are left out."""
    for name, (old, new) in entry.changes.items():
        if inline := _model_named(name):
            may_view = f"{inline._meta.app_label}.view_{inline._meta.model_name}"
            if reader is None or reader.has_perm(may_view):
                yield Change(capfirst(str(inline._meta.verbose_name)), old, new)
        else:
            yield Change(_label(_model_named(entry.subject), name), old, new)


def _before(form: forms.BaseForm) -> dict[str, str]:
    return {field.name: _in_words(field.field, field.initial) for field in _asked(form)}


def _after(form: forms.BaseForm) -> dict[str, str]:
    answers = form.cleaned_data
    return {field.name: _in_words(field.field, answers.get(field.name)) for field in _asked(form)}


def _asked(form: forms.BaseForm) -> Iterator[forms.BoundField]:
    for field in form.visible_fields():
        if field.name != "DELETE" and not isinstance(field.field.widget, forms.PasswordInput):
            yield field


def _as_row(form: forms.BaseForm, values: dict[str, str]) -> str:
    return "; ".join(f"{form[name].label}: {value}" for name, value in values.items() if value)


def _in_words(field: forms.Field, value: Any) -> str:
    if isinstance(field, forms.BooleanField) and not isinstance(field, forms.NullBooleanField):
        value = bool(value)
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if value in field.empty_values:
        return ""
    if isinstance(field, forms.ModelChoiceField):
        return ", ".join(sorted(map(_name, _chosen(field, value))))
    if isinstance(field, forms.ChoiceField):
        choices: Iterable[tuple[Any, Any]] = flatten_choices(field.widget.choices)
        labels = {str(key): str(label) for key, label in choices}
        keys = (
            field.prepare_value(value) if isinstance(field, forms.MultipleChoiceField) else [value]
        )
        return ", ".join(labels.get(str(key), str(key)) for key in keys)
    return str(field.prepare_value(value))


def _chosen(field: Any, value: Any) -> Iterable[Model]:
    values = value if isinstance(value, list | tuple | set | QuerySet) else [value]
    # Not the field's own queryset, which may no longer offer the old value.
    found: QuerySet = field.queryset.model._base_manager.filter(
        pk__in=[getattr(one, "pk", one) for one in values]
    )
    return found


def _name(chosen: Model) -> str:
    return f"#{chosen.pk}" if isinstance(chosen, Patient | Appointment) else str(chosen)


def _model_named(key: str) -> type[Model] | None:
    try:
        return apps.get_model(key.partition(":")[0])
    except (LookupError, ValueError):
        return None


def _label(model: type[Model] | None, name: str) -> str:
    try:
        field = model._meta.get_field(name) if model else None
    except FieldDoesNotExist:
        field = None
    return capfirst(str(getattr(field, "verbose_name", ""))) or pretty_name(name)
