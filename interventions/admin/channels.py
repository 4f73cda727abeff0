from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from interventions.messages.channels import send_test, take_up_change
from interventions.messages.forms import ChannelForm, TestForm, lacking
from interventions.models import Channel, Message
from interventions.models.channels import Medium
from scheduling.admin.base import SystemWideAdmin, actor, tag


@admin.register(Channel)
class ChannelAdmin(SystemWideAdmin):
    form = ChannelForm
    list_display = ["medium", "state", "sent_from", "consent"]
    sortable_by = ()
    list_before_template = "interventions/messages/channels_intro.html"
    change_form_template = "interventions/messages/channel.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        twilio = ["account", "sender"] if obj and obj.medium == Medium.SMS else []
        return ["mode", "needs_consent", *twilio]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        for medium in Medium if self.has_view_permission(request) else ():
            Channel.objects.get_or_create(medium=medium)
        return super().changelist_view(request, extra_context)

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        context["lacking"] = lacking(options["obj"])
        context["reply_url"] = settings.PUBLIC_URL + reverse("twilio_reply")
        return super().render_change_form(request, context, **options)

    def save_model(self, request: HttpRequest, obj: Channel, form: Any, change: bool) -> None:
        # Only what was edited: a sender may be writing the rest.
        obj.save(update_fields=form.changed_data)
        take_up_change(obj)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test))
        return [
            path("<int:pk>/test/", view, name="interventions_channel_test"),
            *super().get_urls(),
        ]

    def test(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        channel = self.viewable_or_404(request, str(pk))
        if not (form := TestForm(channel, request.POST)).is_valid():
            messages.error(request, str(form.errors["address"][0]))
        else:
            result = send_test(channel, form.cleaned_data["address"], by=actor(request))
            if result.state == Message.State.SENT:
                messages.success(request, _("The test was accepted. Check that it arrives."))
            else:
                messages.error(request, _("The test failed. %s.") % result.reason)
        return redirect("admin:interventions_channel_change", pk)

    @admin.display(description=_("state"))
    def state(self, channel: Channel) -> str:
        if not channel.is_live:
            return tag(_("Off")) if channel.mode == Channel.Mode.OFF else tag(_("Preview"), "warn")
        return tag(_("Failing"), "bad") if channel.failing_since else tag(_("Live"), "good")

    @admin.display(description=_("sent from"))
    def sent_from(self, channel: Channel) -> str | None:
        has_address = channel.medium == Medium.EMAIL and settings.EMAIL_IS_SET_UP
        return settings.DEFAULT_FROM_EMAIL if has_address else channel.sender or None

    @admin.display(description=_("goes to"))
    def consent(self, channel: Channel) -> str:
        return str(
            _("Those who agreed") if channel.needs_consent else _("All who have not refused")
        )
