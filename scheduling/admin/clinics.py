from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from scheduling.admin.base import ScopedAdmin, ShowupAdmin
from scheduling.models import Clinic, ClinicCode, Closure, Specialty


class WeekdaysField(forms.MultipleChoiceField):
    """Tick boxes for a string of ISO weekday numbers."""

    def __init__(self, **options: Any) -> None:
        choices = [(str(number + 1), name) for number, name in WEEKDAYS.items()]
        super().__init__(choices=choices, widget=UnfoldAdminCheckboxSelectMultipleWidget, **options)

    def prepare_value(self, value: Any) -> list[str]:
        return list(value or "")

    def clean(self, value: Any) -> str:
        return "".join(sorted(set(super().clean(value))))


class ClinicForm(forms.ModelForm):
    weekdays = WeekdaysField(label=_("Working days"))


class ClosureInline(TabularInline):
    model = Closure
    extra = 0


class ClinicCodeInline(TabularInline):
    model = ClinicCode
    extra = 0


@admin.register(Clinic)
class ClinicAdmin(ScopedAdmin):
    form = ClinicForm
    list_display = ["name", "specialty", "timezone", "country", "phone"]
    list_select_related = ["specialty"]
    search_fields = ["name"]
    filter_horizontal = ["staff"]
    inlines = [ClosureInline, ClinicCodeInline]

    def get_readonly_fields(self, request: HttpRequest, obj: Clinic | None = None) -> list[str]:
        # Stored times were read in this zone, and another would shift every one of them.
        return ["timezone"] if obj and obj.appointments.exists() else []


@admin.register(Specialty)
class SpecialtyAdmin(ShowupAdmin):
    pass
