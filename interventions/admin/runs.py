from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from interventions.models import Decision, Run, Team
from risk.reasons import explain
from scheduling.admin.base import (
    ReadOnly,
    ShowupAdmin,
    SystemWideAdmin,
    Uncounted,
    VisibleClinicFilter,
    tag,
)
from scheduling.templatetags.showup import percent


class VisibleTeamFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list:
        return list(Team.objects.visible_to(request.user).values_list("pk", "name"))

    def has_output(self) -> bool:
        return True  # Or a link to one team's runs would be ignored for lack of choices.


@admin.register(Run)
class RunAdmin(ReadOnly, ShowupAdmin):
    list_display = ["team", "date", "state", "model", "scored", "outreach", "investigate"]
    list_display_links = None
    list_filter = ["is_replay", ("team", VisibleTeamFilter)]
    when_empty = _("Each night, a run scores a team's visits and fills its list.")
    ordering = ["-date", "team__name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        teams = Team.objects.ever_visible_to(request.user)
        runs = super().get_queryset(request).filter(team__in=teams)
        return runs.select_related("model", "team").defer(
            "model__stored_predictor", "model__evidence"
        )

    def get_list_display(self, request: HttpRequest) -> list[str]:
        needs = {"worklist": "view_workitem", "decided": "view_decision"}
        allowed = [
            link for link, to in needs.items() if request.user.has_perm(f"interventions.{to}")
        ]
        return [*self.list_display, *allowed]

    @admin.display(description=_("state"))
    def state(self, run: Run) -> str:
        if run.error:
            return tag(_("Failed: %s") % run.error, "bad")
        if not run.published_at:
            return tag(_("Not finished"), "warn")
        if run.nights_missed:
            return tag(_("Done. Nights missed before it: %d") % run.nights_missed, "warn")
        return tag(_("Replay")) if run.is_replay else tag(_("Done"), "good")

    @admin.display(description=_("list"))
    def worklist(self, run: Run) -> str:
        return _link("workitem", team=run.team_id, date=str(run.date))

    @admin.display(description=_("decisions"))
    def decided(self, run: Run) -> str:
        return _link("decision", run=run.pk)


def _link(model: str, **query: Any) -> str:
    url = reverse(f"admin:interventions_{model}_changelist", query=query)
    return format_html('<a class="su-link" href="{}">{}</a>', url, _("Open"))


@admin.register(Decision)
class DecisionAdmin(ReadOnly, Uncounted, SystemWideAdmin):
    list_display = ["visit_id", "when", "night", "risk", "queue", "reason"]
    fields = ["visit_id", "when", "night", "queue", "reason", "risk", "usual", "because", "rank"]
    when_empty = _("Each night records what it did with every visit, and why.")
    list_filter = ["queue", "reason", ("appointment__clinic", VisibleClinicFilter)]
    list_select_related = ["appointment__clinic", "run", "score"]
    search_fields = ["appointment__external_id__exact", "appointment__patient__external_id__exact"]
    search_help_text = _("Appointment id or patient id")

    @admin.display(description=_("appointment"))
    def visit_id(self, decision: Decision) -> str:
        return decision.appointment.external_id

    @admin.display(description=_("night"))
    def night(self, decision: Decision) -> str:
        return date_format(decision.run.date, "D j M Y")

    @admin.display(description=_("risk"))
    def risk(self, decision: Decision) -> str:
        return percent(decision.score.risk)

    @admin.display(description=_("usual for this patient"))
    def usual(self, decision: Decision) -> str:
        return percent(decision.score.baseline)

    @admin.display(description=_("what raised the risk"))
    def because(self, decision: Decision) -> str:
        return "\n".join(explain([decision.score])[decision.score_id].reasons) or "-"

    @admin.display(description=_("ranked for outreach by"))
    def rank(self, decision: Decision) -> str:
        if not (model := decision.run.benefit_model):
            return " ".join([str(_("Risk.")), decision.run.get_benefit_obstacle_display()]).strip()
        if decision.benefit is None:
            return _("Risk. %s could say nothing about this clinic at this risk.") % model
        return _(
            "%(model)s, which expected a call to lower the risk by %(points).1f points. "
            "That ranked level with a risk of %(rank)s."
        ) % {
            "model": model,
            "points": 100 * decision.benefit,
            "rank": percent(decision.benefit_rank, 1),
        }

    @admin.display(description=_("visit"))
    def when(self, decision: Decision) -> str:
        return decision.appointment.when
