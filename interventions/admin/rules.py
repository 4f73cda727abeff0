from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import (
    SHARED_TEAM,
    WHAT_TO_SAY,
    WHO_TO_CALL,
    PreviewedAdmin,
    link_to,
    with_sight_of_team,
)
from interventions.models import ClinicRules
from interventions.setup.forms import EXCLUSIONS, ClinicRulesForm


@admin.register(ClinicRules)
class ClinicRulesAdmin(PreviewedAdmin):
    form = ClinicRulesForm
    list_display = ["clinic", "called_by", "outreach_from", "investigate_from", "scripts"]
    list_select_related = ["clinic", "team"]
    when_empty = _("Each clinic gets its own, copied from the defaults.")
    search_fields = ["clinic__name"]
    fieldsets = [
        WHO_TO_CALL,
        (_("Who not to call"), {"fields": ["skips_admitted", "skips_video", *EXCLUSIONS]}),
        WHAT_TO_SAY,
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        rules = super().get_queryset(request).visible_to(request.user)
        return with_sight_of_team(rules, request.user, "team")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def rules_of(self, rules: ClinicRules) -> ClinicRules:
        return rules

    @admin.display(description=_("team"))
    def called_by(self, rules: Any) -> str:
        return link_to(rules.team) if rules.sees_team else str(SHARED_TEAM)

    @admin.display(description=_("outreach from"), ordering="risk_threshold")
    def outreach_from(self, rules: ClinicRules) -> str:
        return _("%g%% risk") % (rules.risk_threshold * 100)

    @admin.display(description=_("investigate from"), ordering="deviation_threshold")
    def investigate_from(self, rules: ClinicRules) -> str:
        return _("%g points above usual") % (rules.deviation_threshold * 100)

    @admin.display(description=_("scripts"))
    def scripts(self, rules: ClinicRules) -> str:
        return str(_("Reworded") if rules.call_script or rules.voicemail_script else _("Standard"))
