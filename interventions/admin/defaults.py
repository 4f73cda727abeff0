from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import (
    REMINDER_FIELDSETS,
    TEAM_FIELDSETS,
    WHAT_TO_SAY,
    WHO_TO_CALL,
    SettingsAdmin,
)
from interventions.models import Defaults
from interventions.setup.defaults import change_defaults
from interventions.setup.forms import DefaultsForm
from scheduling.admin.base import actor


@admin.register(Defaults)
class DefaultsAdmin(SettingsAdmin):
    form = DefaultsForm
    fieldsets = [
        (None, {"fields": ["spread"]}),
        WHO_TO_CALL,
        (_("Who not to call"), {"fields": ["skips_admitted", "skips_video"]}),
        *TEAM_FIELDSETS,
        (_("Each night"), {"fields": ["run_time", "is_shadow"]}),
        (_("What counts as a miss"), {"fields": ["notice_hours"]}),
        WHAT_TO_SAY,
        *REMINDER_FIELDSETS,
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return redirect("admin:interventions_defaults_change", Defaults.current().pk)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fieldsets if self.has_change_permission(request) else self.fieldsets[1:]

    def save_model(self, request: HttpRequest, obj: Defaults, form: Any, change: bool) -> None:
        spread = form.cleaned_data["spread"]
        reached = change_defaults(obj, spread=spread, by=actor(request))
        if spread:
            counts = {"teams": len(reached.teams), "clinics": len(reached.clinics)}
            text = _("Teams changed to match: %(teams)d. Clinics changed to match: %(clinics)d.")
            messages.success(request, text % counts)
        for holder, reason in reached.left_alone:
            text = _("%(name)s was left as it was. %(reason)s")
            messages.warning(request, text % {"name": holder, "reason": reason})

    def response_change(self, request: HttpRequest, obj: Defaults) -> HttpResponse:
        messages.success(request, _("The defaults are saved."))
        return redirect(request.path)
