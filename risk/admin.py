from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from risk.models import PolicyChoice, RiskModel, Training
from scheduling.admin.base import ReadOnly, ShowupAdmin, actor


@admin.register(PolicyChoice)
class PolicyChoiceAdmin(ShowupAdmin):
    list_display = ["policy", "chosen_at", "chosen_by"]
    list_display_links = None
    list_before_template = "risk/policy_in_force.html"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"policy": PolicyChoice.in_force()})

    def save_model(self, request: HttpRequest, obj: PolicyChoice, form: Any, change: bool) -> None:
        obj.chosen_by = actor(request)
        obj.save()


@admin.register(RiskModel)
class RiskModelAdmin(ReadOnly, ShowupAdmin):
    list_display = ["__str__", "kind", "is_in_use", "data_until", "trained_at"]
    fields = ["kind", "policy", "data_until", "trained_at", "comparison"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).defer("stored_predictor")

    @admin.display(description=_("in use"), boolean=True)
    def is_in_use(self, model: RiskModel) -> bool:
        return model == RiskModel.objects.in_use_at(timezone.now())

    @admin.display(description=_("how it was chosen"))
    def comparison(self, model: RiskModel) -> str:
        candidates = [
            {**candidate, "label": RiskModel.Kind(candidate["kind"]).label}
            for candidate in model.evidence["candidates"]
        ]
        return render_to_string(
            "risk/comparison.html", {**model.evidence, "candidates": candidates}
        )


@admin.register(Training)
class TrainingAdmin(ReadOnly, ShowupAdmin):
    list_display = ["started_at", "started_by", "finished_at", "model", "note"]
    list_display_links = None
