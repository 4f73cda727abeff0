"""Sends the admin's changes, and its views of patient data, to the audit log."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Model
from django.http import HttpRequest
from django.utils.text import capfirst
from unfold.admin import ModelAdmin

from scheduling import audit
from scheduling.admin.changes import Changes, form_changes, inline_changes
from scheduling.audit import Action
from scheduling.models import Appointment, Patient


class AuditedAdmin(ModelAdmin):
    """Replaces Django's own log, which would keep patients' names and no old values."""

    # Log views even when they can be linked to no patient.
    always_shows_patients = False

    def patients_in(self, objects: Iterable[Any]) -> list[int]:
        """Whose data these objects show."""
        return [patient for one in objects for patient in _patients_of(one)]

    def log(self, request: HttpRequest, action: str, obj: Model, message: Any = None) -> None:
        """The message is the changes, or words to use in place of the object's name."""
        patients = self.patients_in([obj])
        kind = capfirst(str(obj._meta.verbose_name))
        name = kind if patients or str(obj).lower() == kind.lower() else f"{kind}: {obj}"
        audit.record(
            action,
            message if message and isinstance(message, str) else name,
            by=actor(request),
            patients=patients,
            subject=obj,
            changes=message if isinstance(message, dict) else None,
        )

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Changes:
        changes = form_changes(form, is_new=add)
        for formset in formsets or ():
            changes |= inline_changes(formset)
        return changes

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> None:
        self.log(request, Action.ADDED, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> None:
        if message:
            self.log(request, Action.CHANGED, obj, message)

    def log_deletions(self, request: HttpRequest, queryset: Iterable[Model]) -> None:
        for obj in queryset:
            self.log(request, Action.DELETED, obj)

    def log_view(self, request: HttpRequest, obj: Model) -> None:
        if self.always_shows_patients or self.patients_in([obj]):
            self.log(request, Action.VIEWED, obj)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        shown = (getattr(response, "context_data", None) or {}).get("cl")
        rows = shown.result_list if shown else []
        if (patients := self.patients_in(rows)) or (rows and self.always_shows_patients):
            what = f"List of {self.opts.verbose_name_plural}"
            audit.record(Action.VIEWED, what, by=actor(request), patients=patients)
        return response

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        self.log_view(request, options.get("obj") or context["adminform"].form.instance)
        return super().render_change_form(request, context, **options)


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def _patients_of(obj: Model) -> Iterator[int]:
    if isinstance(obj, Patient):
        yield obj.pk
        return
    links = [
        field for field in obj._meta.fields if field.is_relation and field.value_from_object(obj)
    ]
    if direct := [field for field in links if field.related_model is Patient]:
        yield from (field.value_from_object(obj) for field in direct)
    else:
        visits = (getattr(obj, field.name) for field in links if field.related_model is Appointment)
        yield from (visit.patient_id for visit in visits)
