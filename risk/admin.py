from typing import Any

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from risk.models import Alert, Checkup, PolicyChoice, RiskModel, Training
from risk.policy_page import policy_page
from risk.reports import model_report
from risk.training import reinstate, roll_back
from scheduling.admin.base import PageAdmin, ReadOnly, SystemWideAdmin, actor, admin_page, tag
from scheduling.downloads import attachment


@admin.register(PolicyChoice)
class PolicyChoiceAdmin(PageAdmin):
    pages = [("", policy_page, "changelist")]


@admin.register(RiskModel)
class RiskModelAdmin(ReadOnly, SystemWideAdmin):
    list_display = ["__str__", "kind", "standing", "last_day", "trained_at"]
    when_empty = _("Until one is trained, lists go by each patient's past misses.")

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).defer("stored_predictor", "evidence")

    @admin.display(description=_("status"))
    def standing(self, model: RiskModel) -> str:
        is_in_use = model == RiskModel.objects.in_use_at(timezone.now())
        return tag(_("In use"), "good") if is_in_use else tag(model.get_status_display())

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kw: Any
    ) -> HttpResponse:
        model = self.viewable_or_404(request, object_id)
        if request.method == "POST":
            return self.switch(request, model)
        if "download" in request.GET:
            report = render_to_string("risk/report.html", model_report(model))
            return attachment(report, f"model-{model.pk}.html")
        now = timezone.now()
        return admin_page(
            request,
            "risk/model.html",
            **model_report(model),
            is_in_use=model == RiskModel.objects.in_use_at(now),
            fallback=RiskModel.objects.exclude(pk=model.pk).in_use_at(now),
        )

    @transaction.atomic
    def switch(self, request: HttpRequest, model: RiskModel) -> HttpResponse:
        if not request.user.has_perm("risk.change_riskmodel"):
            raise PermissionDenied
        if "reinstate" in request.POST:
            reinstate(model)
            self.log_change(request, model, f"{model} put back in use")
        else:
            roll_back(model, by=actor(request))
            self.log_change(request, model, f"{model} rolled back")
        in_use = RiskModel.objects.in_use_at(timezone.now()) or _("The smoothed miss rate")
        self.message_user(request, _("%s scores from the next run on.") % in_use)
        return redirect(request.path)


@admin.register(Training)
class TrainingAdmin(ReadOnly, SystemWideAdmin):
    list_display = ["started_at", "started_by", "finished_at", "model", "note"]
    when_empty = _("Each attempt to train a model is kept here, with how it ended.")
    list_display_links = None


@admin.register(Alert)
class MonitoringAdmin(ReadOnly, SystemWideAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return admin_page(
            request,
            "risk/monitoring.html",
            str(_("Monitoring")),
            checkup=Checkup.objects.order_by("made_at").last(),
            alerts=Alert.objects.all()[:50],
            sends_email=settings.EMAIL_IS_SET_UP,
        )
