from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import SHARED_TEAM, SettingsAdmin, link_to, with_sight_of_team
from interventions.models import ClinicRules, Defaults
from interventions.setup import starts_with_set_up
from interventions.setup.merge_page import merge_page
from interventions.teams import adopt
from scheduling.admin.clinics import BaseClinicAdmin
from scheduling.models import Clinic
from scheduling.models.clinics import EVERY_CLINIC, ClinicSettings

TO_REORGANISE = ("scheduling.add_clinic", EVERY_CLINIC)


@admin.register(Clinic)
class ClinicAdmin(SettingsAdmin, BaseClinicAdmin):
    list_display = ["name", "specialty", "zone", "team", "calling_rules"]
    list_select_related = ["specialty", "rules__team"]
    actions = ["put_in_one_team", "merge"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return with_sight_of_team(super().get_queryset(request), request.user, "rules__team")

    def get_urls(self) -> list[URLPattern]:
        merging = self.page("<int:pk>/merge/", merge_page, "merge", *TO_REORGANISE)
        return [merging, *super().get_urls()]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return Defaults.current().of(ClinicSettings)

    def save_model(self, request: HttpRequest, obj: Clinic, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if not change:
            adopt(obj)

    def response_post_save_add(self, request: HttpRequest, obj: Clinic) -> Any:
        if starts_with_set_up(request.user):
            return redirect("admin:interventions_gettingstarted_changelist")
        return super().response_post_save_add(request, obj)

    def rules_of(self, clinic: Clinic) -> ClinicRules:
        return clinic.rules

    def has_reorganise_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(TO_REORGANISE)

    # As a plain column, Django would go through every zone's name for each row.
    @admin.display(description=_("time zone"), ordering="timezone")
    def zone(self, clinic: Clinic) -> str:
        return clinic.timezone

    @admin.display(description=_("team"))
    def team(self, clinic: Any) -> str:
        return link_to(clinic.rules.team) if clinic.sees_team else str(SHARED_TEAM)

    @admin.display(description=_("calling rules"))
    def calling_rules(self, clinic: Clinic) -> str:
        return link_to(clinic.rules, _("From %g%% risk") % (clinic.rules.risk_threshold * 100))

    @admin.action(description=_("Put these clinics in one team"), permissions=["reorganise"])
    def put_in_one_team(self, request: HttpRequest, clinics: QuerySet[Clinic]) -> HttpResponse:
        ticked = {"clinics": ",".join(str(clinic.pk) for clinic in clinics)}
        return redirect(reverse("admin:interventions_team_add", query=ticked))

    @admin.action(description=_("Merge these two clinics"), permissions=["reorganise"])
    def merge(self, request: HttpRequest, clinics: QuerySet[Clinic]) -> HttpResponse | None:
        if len(clinics) != 2:
            messages.error(request, _("Tick exactly two clinics to merge."))
            return None
        duplicate, survivor = sorted(clinics, key=lambda clinic: clinic.appointments.count())
        query = {"survivor": survivor.pk}
        return redirect(reverse("admin:scheduling_clinic_merge", args=[duplicate.pk], query=query))
