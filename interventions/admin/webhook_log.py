import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from interventions.admin.webhooks import tag
from interventions.models import WebhookDelivery
from interventions.webhooks.outbox import CannotSend, resend
from scheduling.admin.base import NamesPatients, ReadOnly, SystemWideAdmin, actor, admin_page

State = WebhookDelivery.State
TONES = {State.DELIVERED: "su-good", State.WAITING: "su-warn", State.FAILED: "su-bad"}


@admin.register(WebhookDelivery)
class DeliveryAdmin(NamesPatients, ReadOnly, SystemWideAdmin):
    list_display = ["event", "visit", "endpoint", "created_at", "outcome", "tries", "last_answer"]
    list_filter = ["state", "event", "endpoint"]
    list_select_related = ["endpoint", "appointment"]
    search_fields = ["appointment__external_id__exact"]
    search_help_text = _("Appointment id")
    actions = ["resend_selected"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        deliveries: QuerySet = super().get_queryset(request)
        return deliveries.prefetch_related("attempts")

    def has_resend_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("interventions.change_webhookendpoint")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kw: Any) -> Any:
        delivery = self.viewable_or_404(request, object_id)
        if request.method == "POST":
            if not self.has_resend_permission(request):
                raise PermissionDenied
            self.resend_selected(request, WebhookDelivery.objects.filter(pk=delivery.pk))
            return redirect(request.path)
        self.log_view(request, delivery)
        return self._page(request, delivery)

    @admin.action(description=_("Send the selected again"), permissions=["resend"])
    def resend_selected(self, request: HttpRequest, deliveries: QuerySet[WebhookDelivery]) -> None:
        sent, problems = 0, set()
        for delivery in deliveries.order_by("pk"):
            try:
                resend(delivery, by=actor(request))
                sent += 1
            except CannotSend as problem:
                problems.add(str(problem))
        if sent:
            messages.success(request, _("Queued to be sent again: %d.") % sent)
        for text in sorted(problems):
            messages.error(request, text)

    @admin.display(description=_("appointment id"))
    def visit(self, delivery: WebhookDelivery) -> str | None:
        return delivery.appointment.external_id if delivery.appointment else None

    @admin.display(description=_("state"), ordering="state")
    def outcome(self, delivery: WebhookDelivery) -> str:
        return tag(delivery.get_state_display(), TONES.get(State(delivery.state), ""))

    @admin.display(description=_("last answer"))
    def last_answer(self, delivery: WebhookDelivery) -> str | None:
        attempts = list(delivery.attempts.all())
        return str(attempts[-1]) if attempts else None

    def _page(self, request: HttpRequest, delivery: WebhookDelivery) -> HttpResponse:
        return admin_page(
            request,
            "interventions/webhooks/delivery.html",
            str(_("Webhook delivery")),
            delivery=delivery,
            state=self.outcome(delivery),
            body=json.dumps(json.loads(delivery.body), indent=2, ensure_ascii=False),
            may_resend=self.has_resend_permission(request) and not delivery.is_outdated,
        )
