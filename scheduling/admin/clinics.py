from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import DateField
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.widgets import UnfoldAdminTextInputWidget

from scheduling.admin.base import EVERY_CLINIC, ScopedAdmin, ShowupAdmin
from scheduling.admin.widgets import NumberOf, WeekdaysField
from scheduling.models import Clinic, ClinicCode, Closure, Specialty
from scheduling.models.clinics import WORKING_WEEK


class ClinicForm(forms.ModelForm):
    weekdays = WeekdaysField(label=_("Working days"), initial=WORKING_WEEK)

    class Meta:
        widgets = {"notice_hours": NumberOf(_("hours"))}


class LabelledInline(TabularInline):
    extra = 0

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        # The theme gives a screen reader only the column's heading.
        if field := super().formfield_for_dbfield(db_field, request, **kwargs):
            field.widget.attrs["aria-label"] = field.label
        return field


class ClosureInline(LabelledInline):
    model = Closure
    formfield_overrides = {DateField: {"widget": UnfoldAdminTextInputWidget({"type": "date"})}}


class ClinicCodeInline(LabelledInline):
    model = ClinicCode


class BaseClinicAdmin(ScopedAdmin):
    """Registered by `interventions`, which adds the clinic's team and calling rules."""

    form = ClinicForm
    search_fields = ["name"]
    when_empty = _("An import adds every clinic that it names.")
    inlines = [ClosureInline, ClinicCodeInline]
    fieldsets = [
        (None, {"fields": ["name", "specialty", "phone", "notice_hours"]}),
        (_("Calendar"), {"fields": ["timezone", "weekdays", "country", "region"]}),
        (
            _("Weather and Ramadan"),
            {"fields": ["latitude", "longitude", "observes_ramadan"], "classes": ["collapse"]},
        ),
    ]

    def get_fieldsets(self, request: HttpRequest, obj: Clinic | None = None) -> Any:
        if request.user.has_perm(EVERY_CLINIC):
            return self.fieldsets
        # Read-only, the field itself would link to a page that they can't open.
        fields = ["name", "specialty_name", "phone", "notice_hours"]
        return [(None, {"fields": fields}), *self.fieldsets[1:]]

    @admin.display(description=_("specialty"))
    def specialty_name(self, clinic: Clinic) -> str:
        return str(clinic.specialty or "-")

    def get_readonly_fields(self, request: HttpRequest, obj: Clinic | None = None) -> list[str]:
        if not request.user.has_perm(EVERY_CLINIC):
            # An import can find a clinic by name, so a new name could bring in other patients.
            return ["name", "specialty_name", "timezone"]
        # Stored times were read in this zone, and another would shift every one of them.
        return ["timezone"] if obj and obj.appointments.exists() else []


@admin.register(Specialty)
class SpecialtyAdmin(ShowupAdmin):
    pass
