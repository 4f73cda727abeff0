from typing import Any

from django.contrib import admin
from django.db.models import TimeField
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from interventions.models import ClinicRules, Team
from interventions.teams import adopt_new_clinics
from scheduling.admin.base import (
    ShowupAdmin,
)


class SetUpAdmin(ShowupAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        adopt_new_clinics()
        return super().changelist_view(request, extra_context)


@admin.register(Team)
class TeamAdmin(SetUpAdmin):
    list_display = [
        *("name", "serves", "run_time", "outreach_capacity", "investigate_capacity", "mode")
    ]
    search_fields = ["name"]
    formfield_overrides = {TimeField: {"widget": UnfoldAdminTextInputWidget({"type": "time"})}}
    fieldsets = [
        (None, {"fields": ["name", "timezone", "run_time", "is_shadow"]}),
        (_("Capacity, in patients"), {"fields": ["outreach_capacity", "investigate_capacity"]}),
        (_("Which visits"), {"fields": ["earliest_days", "latest_days", "settle_days"]}),
        (_("How often to call"), {"fields": ["cooldown_days", "most_attempts"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("rules__clinic")

    @admin.display(description=_("mode"))
    def mode(self, team: Team) -> str:
        return str(_("Shadow") if team.is_shadow else _("Calling"))

    @admin.display(description=_("clinics"))
    def serves(self, team: Team) -> str | None:
        return ", ".join(str(rules.clinic) for rules in team.rules.all()) or None


@admin.register(ClinicRules)
class ClinicRulesAdmin(SetUpAdmin):
    list_display = ["clinic", "team", "risk_threshold", "deviation_threshold", "fewest_visits"]
    search_fields = ["clinic__name"]
    fields = [*list_display, "excluded_visit_types"]
    readonly_fields = ["clinic"]
    filter_horizontal = ["excluded_visit_types"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
