from typing import Any

from django.contrib import admin
from django.db.models import TimeField
from django.http import HttpRequest
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget

from interventions import views
from interventions.models import ClinicRules, Decision, Run, Team, WorkItem
from interventions.teams import adopt_new_clinics
from scheduling.admin.base import (
    ReadOnly,
    ShowupAdmin,
    SystemWideAdmin,
    Uncounted,
    VisibleClinicFilter,
)


@admin.register(WorkItem)
class WorkItemAdmin(ReadOnly, ShowupAdmin):
    """Has the caller's pages in place of the usual list and form."""

    def get_urls(self) -> list[URLPattern]:
        routes: list[tuple[str, Any, str]] = [
            ("", views.worklist, "changelist"),
            ("<int:pk>/", views.card, "change"),
            ("<int:pk>/claim/", views.claim, "claim"),
            ("<int:pk>/release/", views.release, "release"),
            ("next/<int:team>/<slug:queue>/", views.claim_next, "next"),
        ]
        return [
            path(route, self.admin_site.admin_view(view), name=f"interventions_workitem_{name}")
            for route, view, name in routes
        ]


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


@admin.register(Run)
class RunAdmin(ReadOnly, ShowupAdmin):
    list_display = ["team", "date", "state", "model", "scored", "outreach", "investigate", "links"]
    list_filter = ["is_replay", "team"]
    list_select_related = ["team"]
    ordering = ["-date", "team__name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        runs = super().get_queryset(request).filter(team__in=Team.objects.visible_to(request.user))
        return runs.select_related("model").defer("model__stored_predictor", "model__evidence")

    @admin.display(description=_("state"))
    def state(self, run: Run) -> str:
        if run.error:
            return _("Failed: %s") % run.error
        if not run.published_at:
            return str(_("Not finished"))
        if run.nights_missed:
            return _("Done. Nights missed before it: %d") % run.nights_missed
        return str(_("Replay") if run.is_replay else _("Done"))

    @admin.display(description=_("open"))
    def links(self, run: Run) -> str:
        return format_html(
            '<a class="su-link" href="{}">{}</a> · <a class="su-link" href="{}">{}</a>',
            reverse(
                "admin:interventions_workitem_changelist",
                query={"team": run.team_id, "date": str(run.date)},
            ),
            _("List"),
            reverse("admin:interventions_decision_changelist", query={"run": run.pk}),
            _("Decisions"),
        )


@admin.register(Decision)
class DecisionAdmin(ReadOnly, Uncounted, SystemWideAdmin):
    list_display = ["appointment", "when", "run", "score", "queue", "reason"]
    list_display_links = None
    list_filter = ["queue", "reason", ("appointment__clinic", VisibleClinicFilter)]
    list_select_related = ["appointment__clinic", "run__team", "score"]
    search_fields = ["appointment__external_id__exact", "appointment__patient__external_id__exact"]
    search_help_text = _("Appointment id or patient id")

    @admin.display(description=_("visit"))
    def when(self, decision: Decision) -> str:
        return decision.appointment.when
