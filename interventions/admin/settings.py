"""What the pages for teams, calling rules, clinics and the defaults share."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from interventions.models import ClinicRules, Team
from interventions.setup.forms import SettingsForm
from interventions.setup.jobs import replay_recent_days
from interventions.setup.preview import THRESHOLDS, preview
from interventions.setup.starting import start
from interventions.teams import adopt_new_clinics
from scheduling.admin.base import ShowupAdmin

CAPACITY = [
    *("outreach_capacity", "outreach_by_weekday", "investigate_capacity", "investigate_by_weekday")
]
TEAM_FIELDSETS = [
    (_("How many to call"), {"fields": CAPACITY, "classes": ["su-previewed"]}),
    (_("Which visits"), {"fields": ["earliest_days", "latest_days", "settle_days"]}),
    (_("How often to call"), {"fields": ["cooldown_days", "most_attempts"]}),
]
WHO_TO_CALL = (_("Who to call"), {"fields": THRESHOLDS, "classes": ["su-previewed"]})
WHAT_TO_SAY = (_("What to say"), {"fields": ["call_script", "voicemail_script"]})
REMINDER_FIELDSETS = [
    (_("Reminders"), {"fields": ["sends_reminders", "remind_days", "extra_remind_days"]}),
    (_("When messages go"), {"fields": ["remind_at", "quiet_from", "quiet_until"]}),
    (_("What messages say"), {"fields": ["is_sensitive", "missed_visit_cost"]}),
]
PREVIEWED = {*CAPACITY, *THRESHOLDS, "cooldown_days"}
SHARED_TEAM = _("Shared with other clinics")


class SettingsAdmin(ShowupAdmin):
    change_form_template = "interventions/setup/settings.html"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        adopt_new_clinics()
        return super().changelist_view(request, extra_context)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        adopt_new_clinics()
        return super().changeform_view(request, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict, **kwargs: Any) -> Any:
        if rules := self.rules_of(kwargs["obj"]) if kwargs.get("obj") else None:
            visible = Team.objects.visible_to(request.user)
            context |= {"rules": rules, "team": visible.filter(pk=rules.team_id).first()}
        context["show_save_and_add_another"] = False
        return super().render_change_form(request, context, **kwargs)

    def rules_of(self, shown: Any) -> ClinicRules | None:
        """Those of the one clinic that the page is about, for the tabs to its other pages."""
        return None


class PreviewedAdmin(SettingsAdmin):
    form = SettingsForm

    def get_urls(self) -> list[URLPattern]:
        route, view = "<int:pk>/preview/", require_POST(self.preview_view)
        may_change = f"interventions.change_{self.opts.model_name}"
        return [self.page(route, view, "preview", may_change), *super().get_urls()]

    def preview_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Takes the form as it stands, and saves nothing."""
        edited = self.viewable_or_404(request, str(pk))
        team_id = edited.pk if isinstance(edited, Team) else edited.team_id
        may_replay = request.user.has_perms(["interventions.add_run", "risk.add_training"])
        if "replay" in request.POST:
            if not may_replay:
                raise PermissionDenied
            start(request, replay_recent_days, team_id=team_id)
        job = replay_recent_days.latest() if may_replay else None
        job = job if job and (job.is_active or job.arguments["team_id"] == team_id) else None
        form = self.get_form(request, edited, change=True)(request.POST, instance=edited)
        is_valid = not PREVIEWED & form.errors.keys()
        is_replaying = job and job.is_active and job.arguments["team_id"] == team_id
        context = {
            "preview": preview(form.instance) if is_valid and not is_replaying else None,
            "is_valid": is_valid,
            "is_replaying": is_replaying,
            "may_replay": may_replay,
            "job": job,
        }
        return render(request, "interventions/setup/preview.html", context)


def with_sight_of_team(rows: QuerySet, user: Any, team: str) -> QuerySet:
    """A team is often named after a clinic, so its name is only for those who see all of it."""
    visible = Team.objects.visible_to(user).filter(pk=OuterRef(team))
    annotated: QuerySet = rows.annotate(sees_team=Exists(visible))
    return annotated


def link_to(row: Any, text: Any = None) -> str:
    url = reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])
    return format_html('<a class="su-link" href="{}">{}</a>', url, text or row)
