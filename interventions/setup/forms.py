from functools import partial
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminRadioSelectWidget, UnfoldAdminTextInputWidget

from interventions.scripts import CALL_BLANKS, CALL_SCRIPT, VOICEMAIL_BLANKS, VOICEMAIL_SCRIPT
from interventions.setup.fields import ByWeekdayField, PercentField, ScriptField
from scheduling.admin.widgets import NumberOf, TickBoxes

UNITS = {
    "outreach_capacity": _("patients"),
    "investigate_capacity": _("patients"),
    "earliest_days": _("working days ahead"),
    "latest_days": _("working days ahead"),
    "settle_days": _("days"),
    "cooldown_days": _("days"),
    "most_attempts": _("calls"),
    "risk_threshold": "%",
    "deviation_threshold": _("percentage points"),
    "fewest_visits": _("past visits"),
    "notice_hours": _("hours"),
    **dict.fromkeys(["remind_days", "extra_remind_days"], _("days before the visit")),
}
TIMES = ("run_time", "remind_at", "quiet_from", "quiet_until")
EXCLUSIONS = {"excluded_visit_types": "visit_type", "excluded_providers": "provider"}


class SettingsForm(forms.ModelForm):
    """For a team, a clinic's calling rules and the defaults. Each has some of these fields."""

    class Meta:
        widgets = {
            **{name: NumberOf(unit) for name, unit in UNITS.items()},
            **dict.fromkeys(EXCLUSIONS, TickBoxes),
            **dict.fromkeys(
                TIMES, UnfoldAdminTextInputWidget({"type": "time", "class": "su-short"})
            ),
            "missed_visit_cost": UnfoldAdminTextInputWidget({"class": "su-short"}),
        }
        field_classes = {
            "risk_threshold": PercentField,
            "deviation_threshold": PercentField,
            "outreach_by_weekday": ByWeekdayField,
            "investigate_by_weekday": ByWeekdayField,
            "call_script": partial(ScriptField, CALL_SCRIPT, CALL_BLANKS, 8),
            "voicemail_script": partial(ScriptField, VOICEMAIL_SCRIPT, VOICEMAIL_BLANKS, 3),
        }


class ClinicRulesForm(SettingsForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Visit types and providers belong to a source, which other clinics share.
        for name in EXCLUSIONS.keys() & self.fields.keys():
            field: Any = self.fields[name]
            used = self.instance.clinic.appointments.values(EXCLUSIONS[name])
            chosen = getattr(self.instance, name).values("pk")
            field.queryset = field.queryset.filter(Q(pk__in=used) | Q(pk__in=chosen))
            field.help_text = ""


class DefaultsForm(SettingsForm):
    spread = forms.TypedChoiceField(
        label=_("Apply the changes to"),
        choices=[
            ("new", _("New teams and clinics only")),
            ("following", _("Also those that still have the old value")),
        ],
        coerce=lambda choice: choice == "following",
        initial="new",
        widget=UnfoldAdminRadioSelectWidget,
        help_text=_("A value that a team or clinic has set differently is never overwritten."),
    )
