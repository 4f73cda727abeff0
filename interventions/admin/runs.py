from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from interventions.models import Decision, Run, Team
from scheduling.admin.base import (
    ReadOnly,
    ShowupAdmin,
    SystemWideAdmin,
    Uncounted,
    VisibleClinicFilter,
)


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
