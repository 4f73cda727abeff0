"""The page that puts clinics in a team."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from interventions.models import Team
from interventions.teams import adopt_new_clinics, form_team, move_clinics, separate_clinics
from scheduling.admin.base import actor, admin_page
from scheduling.admin.widgets import TickBoxes
from scheduling.models import Clinic

NEW, APART = "new", "apart"


class ClinicsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, clinic: Any) -> str:
        team = clinic.rules.team.name
        return str(clinic) if team == clinic.name else f"{clinic} ({team})"


def _destinations() -> list[tuple[Any, Any]]:
    teams = list(Team.objects.with_clinics().values_list("pk", "name"))
    return [(NEW, _("A new team")), (APART, _("Each in a team of its own")), *teams]


class GroupingForm(forms.Form):
    clinics = ClinicsField(
        Clinic.objects.exclude(rules=None).select_related("rules__team"),
        label=_("Clinics"),
        widget=TickBoxes,
        error_messages={"required": _("Tick at least one clinic.")},
    )
    team = forms.ChoiceField(
        label=_("Put them in"), choices=_destinations, widget=UnfoldAdminSelectWidget
    )
    name = forms.CharField(
        label=_("Name of the new team"),
        max_length=200,
        required=False,
        widget=UnfoldAdminTextInputWidget,
    )

    def clean(self) -> None:
        if self.cleaned_data.get("team") != NEW or "name" in self.errors:
            return
        if not (name := self.cleaned_data["name"]):
            self.add_error("name", _("Give the new team a name."))
        elif Team.objects.with_clinics().filter(name__iexact=name).exists():
            self.add_error("name", _("There is a team with this name already. Choose it above."))


def group_clinics(request: HttpRequest) -> HttpResponse:
    adopt_new_clinics()
    ticked = {"clinics": request.GET.get("clinics", "").split(","), "team": request.GET.get("team")}
    form = GroupingForm(request.POST or None, initial=ticked)
    if not form.is_valid():
        template = "interventions/setup/grouping.html"
        return admin_page(request, template, str(_("Put clinics in a team")), form=form)

    clinics, choice = list(form.cleaned_data["clinics"]), form.cleaned_data["team"]
    if choice == APART:
        separate_clinics(clinics, by=actor(request))
        messages.success(request, _("Each of these clinics now has a team of its own."))
        return redirect("admin:interventions_team_changelist")
    if choice == NEW:
        team = form_team(form.cleaned_data["name"], clinics, by=actor(request))
    else:
        team = Team.objects.get(pk=choice)
        move_clinics(clinics, team, by=actor(request))
    messages.success(request, _("The clinics are in this team. Check how many it can call."))
    return redirect("admin:interventions_team_change", team.pk)
