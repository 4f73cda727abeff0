from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from interventions.models import WebhookDelivery, WebhookEndpoint
from interventions.models.webhooks import OPTIONAL_EVENTS
from interventions.webhooks.endpoints import rotate_secret
from interventions.webhooks.outbox import CannotSend, send_test
from interventions.webhooks.targets import BadTarget, check_target
from scheduling.admin.base import SystemWideAdmin, actor, admin_page
from scheduling.admin.widgets import TickBoxes


class EndpointForm(forms.ModelForm):
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(event.value, event.label) for event in OPTIONAL_EVENTS],
        widget=TickBoxes,
        help_text=_("Whoever is sent a patient's answer is also told if it is withdrawn."),
    )

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        # Only a new one, so that an endpoint whose name has gone can still be switched off.
        if "url" in self.changed_data:
            try:
                check_target(url)
            except BadTarget as problem:
                raise forms.ValidationError(str(problem)) from None
        return url


@admin.register(WebhookEndpoint)
class EndpointAdmin(SystemWideAdmin):
    form = EndpointForm
    fields = ["name", "source", "url", "events", "clinics", "is_on"]
    list_display = ["name", "source", "url", "state", "waiting"]
    change_form_outer_before_template = "interventions/webhooks/endpoint.html"

    class Media:
        css = {"all": ["showup/setup.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        is_waiting = Q(deliveries__state=WebhookDelivery.State.WAITING)
        waiting = Count("deliveries", filter=is_waiting)
        endpoints: QuerySet = super().get_queryset(request).annotate(waiting=waiting)
        return endpoints

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["source"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"events": OPTIONAL_EVENTS}

    def formfield_for_dbfield(self, field: Any, request: HttpRequest, **options: Any) -> Any:
        if field.name == "clinics":
            return field.formfield(widget=TickBoxes)
        return super().formfield_for_dbfield(field, request, **options)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if not change:
            obj.save()
            return
        # Only what was edited: a sender may be writing the rest.
        edited = [name for name in form.changed_data if name != "clinics"]
        if {"url", "is_on"} & set(edited):
            obj.is_gone, obj.failing_since = False, None
            edited += ["is_gone", "failing_since"]
        obj.save(update_fields=edited)

    def response_add(self, request: HttpRequest, obj: Any, *args: Any, **kw: Any) -> HttpResponse:
        return _secret_page(request, obj)

    def get_urls(self) -> list[URLPattern]:
        ours = [
            path(
                f"<int:pk>/{view.__name__}/",
                self.admin_site.admin_view(view),
                name=f"interventions_webhookendpoint_{view.__name__}",
            )
            for view in (self.test, self.rotate)
        ]
        return [*ours, *super().get_urls()]

    @method_decorator(require_POST)
    def test(self, request: HttpRequest, pk: int) -> HttpResponse:
        try:
            delivery = send_test(self._changeable(request, pk), by=actor(request))
        except CannotSend as problem:
            messages.error(request, str(problem))
            return redirect("admin:interventions_webhookendpoint_change", pk)
        return redirect("admin:interventions_webhookdelivery_change", delivery.pk)

    def rotate(self, request: HttpRequest, pk: int) -> HttpResponse:
        endpoint = self._changeable(request, pk)
        if request.method != "POST":
            template = "interventions/webhooks/rotate.html"
            return admin_page(request, template, str(_("Replace the secret")), endpoint=endpoint)
        # The version is what stops a reload of the page from replacing it again.
        is_current = request.POST.get("version") == str(endpoint.secret_version)
        overlap = "stop_now" not in request.POST
        if is_current and rotate_secret(endpoint, overlap=overlap, by=actor(request)):
            endpoint.refresh_from_db()
            return _secret_page(request, endpoint)
        messages.error(request, _("The secret has just been replaced, and can't be shown again."))
        return redirect("admin:interventions_webhookendpoint_change", pk)

    @admin.display(description=_("state"))
    def state(self, endpoint: WebhookEndpoint) -> str:
        if not endpoint.is_on:
            return tag(_("Gone"), "su-bad") if endpoint.is_gone else tag(_("Off"))
        return tag(_("Failing"), "su-bad") if endpoint.failing_since else tag(_("On"), "su-good")

    @admin.display(description=_("log"))
    def waiting(self, endpoint: Any) -> str:
        url = reverse(
            "admin:interventions_webhookdelivery_changelist",
            query={"endpoint__id__exact": endpoint.pk},
        )
        text = _("%d waiting") % endpoint.waiting if endpoint.waiting else _("Open")
        return format_html('<a class="su-link" href="{}">{}</a>', url, text)

    def _changeable(self, request: HttpRequest, pk: int) -> WebhookEndpoint:
        if not self.has_change_permission(request):
            raise PermissionDenied
        endpoint: WebhookEndpoint = self.viewable_or_404(request, str(pk))
        return endpoint


def tag(text: object, tone: str = "") -> str:
    return format_html('<span class="su-tag {}">{}</span>', tone, text)


def _secret_page(request: HttpRequest, endpoint: WebhookEndpoint) -> HttpResponse:
    # A page rather than a message, which would keep the secret in the session.
    template = "interventions/webhooks/secret.html"
    return admin_page(request, template, str(_("Signing secret")), endpoint=endpoint)
