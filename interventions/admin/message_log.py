from collections.abc import Iterable
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from interventions.admin.settings import link_to
from interventions.messages.kinds import kind_named
from interventions.models import Message, Reply
from scheduling.admin.base import (
    NamesPatients,
    ReadOnly,
    ScopedAdmin,
    VisibleClinicFilter,
    admin_page,
    tag,
)


@admin.register(Message)
class MessageAdmin(NamesPatients, ReadOnly, ScopedAdmin):
    list_display = ["patient", "about", "says", "outcome", "when"]
    list_filter = ["state", "kind", "medium", ("clinic", VisibleClinicFilter)]
    list_select_related = ["patient", "clinic"]
    search_fields = ["=patient__external_id", "^patient__family_name", "address__exact"]
    search_help_text = _("Family name, patient id or address")
    when_empty = _("Reminders appear here once a channel is live or in preview.")
    show_full_result_count = False
    list_before_template = "interventions/messages/outbox_states.html"
    states = [each for each in Message.State.choices if each[0] != Message.State.SENDING]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kw: Any) -> Any:
        message = self.viewable_or_404(request, object_id)
        visits = sorted(message.visits.select_related("clinic"), key=lambda visit: visit.order)
        # A link acts for its patient, so staff may follow only a made-up patient's.
        may_open = "[link]" in message.text and message.patient.source.is_simulated
        if request.method == "POST":
            if not (may_open and (link := kind_named(message.kind).link(message, visits))):
                raise Http404
            return redirect(link.removeprefix(settings.PUBLIC_URL))
        self.log_view(request, message)
        template, title = "interventions/messages/message.html", str(_("Message"))
        return admin_page(
            request, template, title, message=message, visits=visits, may_open=may_open
        )

    @admin.display(description=_("kind"))
    def about(self, message: Message) -> str:
        return _two_lines(message, message.clinic)

    @admin.display(description=_("text"))
    def says(self, message: Message) -> str | None:
        return (
            _two_lines(Truncator(message.text).chars(110), message.address)
            if message.text
            else None
        )

    @admin.display(description=_("state"), ordering="state")
    def outcome(self, message: Message) -> str:
        return _two_lines(tag(message.get_state_display(), message.tone), message.reason)

    @admin.display(description=_("when"), ordering="created_at")
    def when(self, message: Message) -> str:
        at = message.sent_at or message.created_at
        return date_format(at.astimezone(ZoneInfo(message.clinic.timezone)), "j M, H:i")


class UnreadFilter(admin.SimpleListFilter):
    title, parameter_name = _("unknown numbers"), "unread"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("yes", _("Not yet read"))]

    def queryset(self, request: HttpRequest, replies: Any) -> QuerySet:
        shown: QuerySet = replies.unread() if self.value() else replies
        return shown


@admin.register(Reply)
class ReplyAdmin(NamesPatients, ReadOnly, ScopedAdmin):
    list_display = ["who", "says", "taken_as", "received_at"]
    list_filter = [UnreadFilter, "result"]
    list_select_related = ["message__patient"]
    fields = ["who", "text", "taken_as", "received_at", "answers"]
    ordering = ["-pk"]
    actions = ["mark_read"]
    always_shows_patients = True
    when_empty = _("Patients' texts appear here. Those that need staff are in Follow-ups too.")

    def patients_in(self, replies: Iterable[Any]) -> list[int]:
        return [reply.message.patient_id for reply in replies if reply.message]

    def has_mark_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("interventions.change_reply")

    @admin.action(description=_("Mark as read"), permissions=["mark"])
    @transaction.atomic
    def mark_read(self, request: HttpRequest, replies: Any) -> None:
        for reply in replies.unread():
            self.log_change(request, reply, "Reply marked as read")
        count = replies.unread().update(read_at=timezone.now())
        self.message_user(request, _("Marked as read: %d.") % count)

    @admin.display(description=_("from"))
    def who(self, reply: Reply) -> str:
        return _two_lines(reply.message.patient if reply.message else _("Unknown"), reply.address)

    @admin.display(description=_("text"))
    def says(self, reply: Reply) -> str:
        return Truncator(reply.text).chars(160)

    @admin.display(description=_("taken as"), ordering="result")
    def taken_as(self, reply: Reply) -> str:
        if reply.read_at:
            return tag(_("Read"))
        return tag(reply.get_result_display(), reply.tone)

    @admin.display(description=_("answers"))
    def answers(self, reply: Reply) -> str | None:
        return link_to(reply.message) if reply.message else None


def _two_lines(main: object, quiet: object) -> str:
    return format_html('<span>{}<span class="su-quiet su-block">{}</span></span>', main, quiet)
