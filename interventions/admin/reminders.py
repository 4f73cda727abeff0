from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import REMINDER_FIELDSETS, SettingsAdmin
from interventions.models import ClinicRules, ReminderRules
from interventions.setup.forms import SettingsForm
from scheduling.admin.base import tag


@admin.register(ReminderRules)
class ReminderRulesAdmin(SettingsAdmin):
    form = SettingsForm
    fieldsets = REMINDER_FIELDSETS
    list_display = ["clinic", "days_before", "quiet_hours", "wording"]
    list_select_related = ["clinic"]
    when_empty = _("Each clinic gets its own, copied from the defaults.")
    search_fields = ["clinic__name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).visible_to(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def rules_of(self, rules: ClinicRules) -> ClinicRules:
        return rules

    @admin.display(description=_("days before"))
    def days_before(self, rules: ClinicRules) -> str:
        if not rules.sends_reminders:
            return tag(_("Off"))
        days = {"first": rules.remind_days, "extra": rules.extra_remind_days}
        return (
            _("%(first)d, and %(extra)d if at risk") % days if days["extra"] else str(days["first"])
        )

    @admin.display(description=_("quiet hours"))
    def quiet_hours(self, rules: ClinicRules) -> str:
        hours = {"from": f"{rules.quiet_from:%H:%M}", "until": f"{rules.quiet_until:%H:%M}"}
        return _("%(from)s to %(until)s") % hours

    @admin.display(description=_("wording"), ordering="is_sensitive")
    def wording(self, rules: ClinicRules) -> str:
        return str(_("Neutral") if rules.is_sensitive else _("Names the clinic"))
