"""Setting up, starting and stopping a pilot."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from interventions.admin.pilot_reports import ReportPages
from interventions.models import Participant, Pilot
from interventions.pilots.forms import ApprovalForm, PilotForm, StopForm
from interventions.pilots.lifecycle import (
    CannotChangePilot,
    lock_pilots,
    obstacle_to_starting,
    start_pilot,
    stop_pilot,
)
from interventions.pilots.planner import planner
from interventions.pilots.volume import plan_for
from scheduling.admin.base import ScopedAdmin, actor, admin_page, tag

DESIGN = ["design", "teams", "one_control_in"]
ENROLMENT = ["weekday", "earliest_days", "latest_days", "planned_patients", "last_day"]
COSTS = (_("Your costs"), {"fields": ["currency", "hourly_cost", "miss_cost"]})
TONES = {Pilot.State.ENROLLING: "good", Pilot.State.FOLLOWING: "warn"}


@admin.register(Pilot)
class PilotAdmin(ReportPages, ScopedAdmin):
    form = PilotForm
    change_form_template = "interventions/pilots/pilot.html"
    list_before_template = "interventions/pilots/intro.html"
    list_display = ["name", "run_by", "standing", "enrolled", "report"]
    ordering = ["-pk"]
    add_label = _("Set up a pilot")
    when_empty = _("No patient is randomised until a pilot is set up, approved and started.")

    def get_queryset(self, request: HttpRequest) -> Any:
        pilots = super().get_queryset(request).prefetch_related("teams")
        return pilots.annotate(patients=Count("participants"))

    def get_urls(self) -> list[URLPattern]:
        may_view, may_change = "interventions.view_pilot", "interventions.change_pilot"
        return [
            self.page("planner/", planner, "planner", may_view),
            self.page("<int:pk>/start/", self.start_view, "start", may_change),
            self.page("<int:pk>/stop/", self.stop_view, "stop", may_change),
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, pilot: Pilot | None = None) -> Any:
        if pilot and (pilot.started_at or not self.has_change_permission(request)):
            return [(None, {"fields": ["name"]}), COSTS]
        return [
            (None, {"fields": ["name", *DESIGN]}),
            (_("Enrolment"), {"fields": ENROLMENT}),
            COSTS,
        ]

    def has_delete_permission(self, request: HttpRequest, pilot: Any = None) -> bool:
        return bool(pilot and not pilot.started_at and self.has_change_permission(request))

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with transaction.atomic():
            lock_pilots()  # Or it could start between being read as a draft and being redesigned.
            return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, pilot: Pilot, form: Any, change: bool) -> None:
        # Only what the form holds, so that a page left open can't undo a start or a stop.
        fields = [name for name in form.fields if name != "teams"]
        pilot.save(update_fields=fields if change else None)

    def response_post_save_add(self, request: HttpRequest, pilot: Pilot) -> HttpResponse:
        return redirect("admin:interventions_pilot_change", pilot.pk)

    def formfield_for_dbfield(self, *args: Any, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(*args, **kwargs)
        # Teams are not made from here, so it needs no button for adding one.
        field.widget = getattr(field.widget, "widget", field.widget)
        return field

    def render_change_form(self, request: HttpRequest, context: dict, **kwargs: Any) -> Any:
        context["show_save_and_add_another"] = False
        if pilot := kwargs.get("obj"):
            counts = dict(pilot.participants.values_list("arm").annotate(Count("pk")))
            context |= {
                "standing": self.standing(pilot),
                "arms": [(arm.label, counts.get(arm, 0)) for arm in Participant.Arm],
                "plan": None if pilot.started_at else plan_for(pilot),
            }
        return super().render_change_form(request, context, **kwargs)

    def start_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pilot, form = self.viewable_or_404(request, str(pk)), ApprovalForm(request.POST or None)
        if _is_done(form, lambda: start_pilot(pilot, form.approval, by=actor(request))):
            messages.success(request, _("The pilot has started. Its first round is still to come."))
            return redirect("admin:interventions_pilot_change", pk)
        shown = {"obstacle": obstacle_to_starting(pilot), "plan": plan_for(pilot)}
        return self._step(request, "start", _("Start the pilot"), pilot, form=form, **shown)

    def stop_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pilot = self.viewable_or_404(request, str(pk))
        form = StopForm(request.POST or None, pilot)
        if _is_done(form, lambda: stop_pilot(pilot, **form.cleaned_data, by=actor(request))):
            messages.success(request, _("The pilot has been stopped."))
            return redirect("admin:interventions_pilot_change", pk)
        return self._step(request, "stop", _("Stop the pilot"), pilot, form=form)

    @admin.display(description=_("teams"))
    def run_by(self, pilot: Pilot) -> str:
        return ", ".join(team.name for team in pilot.teams.all())

    @admin.display(description=_("state"))
    def standing(self, pilot: Pilot) -> str:
        return tag(pilot.state.label, TONES.get(pilot.state, "plain"))

    @admin.display(description=_("patients"))
    def enrolled(self, pilot: Any) -> str:
        counts = {"patients": f"{pilot.patients:,}", "planned": f"{pilot.planned_patients or 0:,}"}
        return (
            _("%(patients)s of %(planned)s") if pilot.planned_patients else "%(patients)s"
        ) % counts

    @admin.display(description=_("report"))
    def report(self, pilot: Pilot) -> str | None:
        if not pilot.started_at:
            return None
        url, words = reverse("admin:pilot_report", args=[pilot.pk]), _("Read it")
        words = words if pilot.ended_at else _("Take an interim look")
        return format_html('<a class="su-link" href="{}">{}</a>', url, words)

    def _step(
        self, request: HttpRequest, name: str, title: Any, pilot: Pilot, **shown: Any
    ) -> HttpResponse:
        template = f"interventions/pilots/{name}.html"
        return admin_page(request, template, str(title), opts=self.opts, original=pilot, **shown)


def _is_done(form: forms.Form, step: Callable[[], None]) -> bool:
    if form.is_valid():
        try:
            step()
        except CannotChangePilot as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()
