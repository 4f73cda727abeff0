"""Designing a pilot, recording its approval and stopping it."""

from datetime import date
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.widgets import (
    UnfoldAdminRadioSelectWidget,
    UnfoldAdminTextareaWidget,
    UnfoldAdminTextInputWidget,
)

from interventions.models import Pilot, Team
from interventions.pilots.lifecycle import Approval
from scheduling.admin.widgets import NumberOf, TickBoxes

DATE = UnfoldAdminTextInputWidget({"type": "date", "class": "su-short"})
SHORT = UnfoldAdminTextInputWidget({"class": "su-short"})


class PilotForm(forms.ModelForm):
    class Meta:
        widgets = {
            "teams": TickBoxes,
            "design": UnfoldAdminRadioSelectWidget,
            "earliest_days": NumberOf(_("days ahead")),
            "latest_days": NumberOf(_("days ahead")),
            "planned_patients": NumberOf(_("patients")),
            "last_day": DATE,
            **dict.fromkeys(["currency", "hourly_cost", "miss_cost"], SHORT),
        }
        help_texts = {
            "one_control_in": _("They still get their reminders. Half gives the quickest answer."),
            "latest_days": _("If it enrols every day, leave both blank for the team's own window."),
            "planned_patients": _("In both arms together. Blank for all who come in time."),
            "last_day": _("Enrolment closes then, or sooner if the pilot is full."),
            "currency": _("Such as £. Leave these blank and the report gives no cost or saving."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        if "teams" in fields:
            fields["teams"].queryset, fields["teams"].help_text = Team.objects.with_clinics(), ""
            days = [(n, _("Each %s") % name) for n, name in fields["weekday"].choices[1:]]
            fields["weekday"].choices = [("", _("Every working day")), *days]
            fields["last_day"].prepare_value = _as_typed

    def clean_last_day(self) -> date:
        day: date = self.cleaned_data["last_day"]
        if day < timezone.localdate():
            raise forms.ValidationError(_("That day has passed."))
        return day

    def clean_one_control_in(self) -> int:
        # Half is the default, and a hold-out can run for years.
        one_in: int = self.cleaned_data["one_control_in"]
        if one_in == 2 and self.cleaned_data.get("design") == Pilot.Design.HOLD_OUT:
            raise forms.ValidationError(
                _("A hold-out leaves only a few uncalled, such as one in 10.")
            )
        return one_in


class ApprovalForm(forms.Form):
    given_by = forms.CharField(
        label=_("Approved by"),
        max_length=200,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("The committee, office or person who may approve randomising patients."),
    )
    given_on = forms.DateField(label=_("Approved on"), widget=DATE)
    reference = forms.CharField(
        label=_("Reference"),
        max_length=200,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("The approval's number, or where it is minuted."),
    )

    def clean_given_on(self) -> date:
        day: date = self.cleaned_data["given_on"]
        if day > timezone.localdate():
            raise forms.ValidationError(_("That day is still to come."))
        return day

    @property
    def approval(self) -> Approval:
        return Approval(**self.cleaned_data)


class StopForm(forms.Form):
    at_once = forms.TypedChoiceField(
        label=_("How to stop"),
        choices=[
            ("close", _("Enrol nobody new, and follow the enrolled visits to their end")),
            ("end", _("End it now. Controls can be called at once, which blurs the result")),
        ],
        coerce=lambda choice: choice == "end",
        initial="close",
        widget=UnfoldAdminRadioSelectWidget,
    )
    reason = forms.CharField(
        label=_("Why"),
        max_length=1000,
        widget=UnfoldAdminTextareaWidget({"rows": 3}),
        help_text=_("The report will quote this, so name no patient."),
    )

    def __init__(self, data: Any, pilot: Pilot) -> None:
        super().__init__(data)
        if pilot.closed_at:
            how: Any = self.fields["at_once"]
            how.choices, how.initial = how.choices[1:], "end"


def _as_typed(value: Any) -> Any:
    """A browser's date box takes ISO dates, whatever the locale."""
    return value.isoformat() if isinstance(value, date) else value
