from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import TEAM_FIELDSETS, PreviewedAdmin, link_to
from interventions.models import ClinicRules, Team
from interventions.setup.grouping import group_clinics
from scheduling.admin.base import tag
from scheduling.models.clinics import EVERY_CLINIC

CLINICS_NAMED = 4


class HasClinicsFilter(admin.SimpleListFilter):
    """A team that has lost its clinics is kept for its past lists, but out of the way."""

    title = _("clinics")
    parameter_name = "empty"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Teams with no clinics"))]

    def choices(self, changelist: Any) -> Any:
        usual, *others = super().choices(changelist)
        return [{**usual, "display": _("Teams with clinics")}, *others]

    def queryset(self, request: HttpRequest, teams: Any) -> QuerySet:
        shown: QuerySet = teams.filter(rules=None) if self.value() else teams.with_clinics()
        return shown


@admin.register(Team)
class TeamAdmin(PreviewedAdmin):
    list_display = ["name", "serves", "calls_a_day", "days_ahead", "mode"]
    list_filter = [HasClinicsFilter]
    list_before_template = "interventions/setup/teams_intro.html"
    show_add_link = False
    search_fields = ["name", "rules__clinic__name"]
    readonly_fields = ["clinics"]
    fieldsets = [
        (None, {"fields": ["name", "clinics"]}),
        *TEAM_FIELDSETS,
        (_("Each night"), {"fields": ["timezone", "run_time", "is_shadow"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        teams = super().get_queryset(request).ever_visible_to(request.user)
        return teams.prefetch_related("rules__clinic")

    def get_urls(self) -> list[URLPattern]:
        needs = "interventions.add_team", EVERY_CLINIC
        return [self.page("add/", group_clinics, "add", *needs), *super().get_urls()]

    def rules_of(self, team: Team) -> ClinicRules | None:
        served = list(team.rules.all())
        return served[0] if len(served) == 1 else None

    @admin.display(description=_("clinics"))
    def clinics(self, team: Team) -> str:
        served = ((link_to(r.clinic), link_to(r, _("calling rules"))) for r in team.rules.all())
        rows = format_html_join("", "<li>{} · {}</li>", served)
        return format_html('<ul class="su-served">{}</ul>', rows) if rows else str(_("None"))

    @admin.display(description=_("clinics"))
    def serves(self, team: Team) -> str | None:
        names = [rules.clinic.name for rules in team.rules.all()]
        shown, more = ", ".join(names[:CLINICS_NAMED]), len(names) - CLINICS_NAMED
        if more > 0:
            return _("%(names)s and %(more)d more") % {"names": shown, "more": more}
        return shown or None

    @admin.display(description=_("calls a day"))
    def calls_a_day(self, team: Team) -> str:
        usual = _("%(outreach_capacity)d outreach, %(investigate_capacity)d investigate")
        varies = team.outreach_by_weekday or team.investigate_by_weekday
        return usual % vars(team) + (f" ({_('varies')})" if varies else "")

    @admin.display(description=_("working days ahead"))
    def days_ahead(self, team: Team) -> str:
        return _("%(earliest_days)d to %(latest_days)d") % vars(team)

    @admin.display(description=_("mode"), ordering="is_shadow")
    def mode(self, team: Team) -> str:
        return tag(_("Shadow"), "warn") if team.is_shadow else tag(_("Calling"), "good")
