"""The page that sizes a pilot before anyone asks for approval."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget

from interventions.models import Pilot, Team
from interventions.models.pilots import CONTROL_SHARES, USUAL_DAYS_AHEAD
from interventions.pilots.power import USUAL_RATIO, Plan
from interventions.pilots.volume import volume_of
from interventions.setup.fields import PercentField
from scheduling.admin.base import admin_page
from scheduling.admin.widgets import NumberOf

LONGEST_WEEKS = 156


class PlannerForm(forms.Form):
    team = forms.ModelChoiceField(
        Team.objects.none(),
        label=_("Team"),
        required=False,
        empty_label=_("None: I will give the figures"),
        widget=UnfoldAdminSelectWidget,
    )
    one_control_in = forms.TypedChoiceField(
        label=_("Left uncalled"),
        choices=CONTROL_SHARES,
        coerce=int,
        widget=UnfoldAdminSelectWidget,
    )
    weeks = forms.IntegerField(
        label=_("Time to enrol"), min_value=1, max_value=LONGEST_WEEKS, widget=NumberOf(_("weeks"))
    )
    patients_a_week = forms.IntegerField(
        label=_("New patients enrolled"),
        required=False,
        min_value=1,
        max_value=100_000,
        widget=NumberOf(_("a week")),
        help_text=_("Blank for the team's own figure."),
    )
    uncalled_rate = PercentField(
        label=_("Missed without a call"),
        required=False,
        widget=NumberOf("%"),
        help_text=_("Among those at the highest risk. Blank for the team's own figure."),
    )
    called_rate = PercentField(
        label=_("Missed with a call"),
        required=False,
        widget=NumberOf("%"),
        help_text=_("Blank for about two in five fewer, as is typical of published trials."),
    )

    def __init__(self, request: HttpRequest) -> None:
        teams = Team.objects.visible_to(request.user)
        usual = {"team": teams.first(), "one_control_in": 2, "weeks": 12}
        super().__init__(request.GET or usual)
        self.fields["team"].queryset = teams  # type: ignore[attr-defined]

    def clean_uncalled_rate(self) -> float | None:
        rate: float | None = self.cleaned_data["uncalled_rate"]
        if rate is not None and not 0.001 <= rate <= 0.99:
            raise forms.ValidationError(_("Enter a number from 0.1 to 99."))
        return rate

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            return given
        given["volume"] = None
        if given["team"] and None in (given["patients_a_week"], given["uncalled_rate"]):
            given["volume"] = volume_of([given["team"]], given["one_control_in"], USUAL_DAYS_AHEAD)
        if volume := given["volume"]:
            own = {"patients_a_week": volume.patients_a_week, "uncalled_rate": volume.miss_rate}
            given |= {name: value for name, value in own.items() if given[name] is None}
        if None not in (given["patients_a_week"], uncalled := given["uncalled_rate"]):
            if given["called_rate"] is None:
                given["called_rate"] = uncalled * USUAL_RATIO
            if given["called_rate"] >= uncalled:
                self.add_error("called_rate", _("This must be below the rate without a call."))
        return given

    def plan(self) -> Plan | None:
        names = "uncalled_rate", "called_rate", "one_control_in", "patients_a_week", "weeks"
        figures = [self.cleaned_data[name] for name in names]
        return None if None in figures else Plan(*figures)


def planner(request: HttpRequest) -> HttpResponse:
    form, shown = PlannerForm(request), {}
    if form.is_valid() and (plan := form.plan()):
        shown = {
            "plan": plan,
            "modest": plan.modest,
            "volume": form.cleaned_data["volume"],
            "set_up_url": _set_up_url(plan, form.cleaned_data["team"]),
        }
    title = str(_("Plan a pilot"))
    return admin_page(
        request, "interventions/pilots/planner.html", title, form=form, opts=Pilot._meta, **shown
    )


def _set_up_url(plan: Plan, team: Team | None) -> str:
    # With time in hand, since the first round waits for its weekday and volumes vary.
    weeks = min(max(plan.weeks, plan.weeks_needed + 2), LONGEST_WEEKS)
    design = {
        "one_control_in": plan.one_control_in,
        "planned_patients": plan.needed,
        "last_day": str(timezone.localdate() + timedelta(weeks=weeks)),
    }
    return reverse(
        "admin:interventions_pilot_add", query=design | ({"teams": team.pk} if team else {})
    )
