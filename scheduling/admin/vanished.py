from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from scheduling import vanished
from scheduling.admin.base import ReadOnly, ScopedAdmin, VisibleClinicFilter, actor
from scheduling.models import Disappearance
from scheduling.models.disappearances import DisappearanceQuerySet


@admin.register(Disappearance)
class DisappearanceAdmin(ReadOnly, ScopedAdmin):
    list_display = ["visit", "when", "patient", "clinic", "since"]
    list_display_links = None
    list_filter = [("appointment__clinic", VisibleClinicFilter)]
    list_select_related = ["appointment__patient", "appointment__clinic"]
    list_before_template = "scheduling/vanished_intro.html"
    ordering = ["appointment__day", "appointment__start", "pk"]
    fields = ["visit", "when", "patient", "clinic", "since"]
    actions = ["vouch_for", "record_as_cancelled"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        visible: Any = super().get_queryset(request)
        return visible.open()  # type: ignore[no-any-return]

    def has_review_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("scheduling.change_disappearance")

    @admin.display(description=_("appointment id"))
    def visit(self, gone: Disappearance) -> str:
        url = reverse("admin:scheduling_appointment_change", args=[gone.appointment_id])
        return format_html('<a class="su-link" href="{}">{}</a>', url, gone.appointment.external_id)

    @admin.display(description=_("when"), ordering="appointment__day")
    def when(self, gone: Disappearance) -> str:
        return gone.appointment.when

    @admin.display(description=_("patient"))
    def patient(self, gone: Disappearance) -> str:
        return str(gone.appointment.patient)

    @admin.display(description=_("clinic"))
    def clinic(self, gone: Disappearance) -> str:
        return str(gone.appointment.clinic)

    @admin.display(description=_("missing since"), ordering="known_from")
    def since(self, gone: Disappearance) -> Any:
        return gone.appointment.local(gone.known_from).date()

    @admin.action(description=_("Still booked: allow calls again"), permissions=["review"])
    def vouch_for(self, request: HttpRequest, chosen: DisappearanceQuerySet) -> None:
        count = vanished.vouch_for(chosen, by=actor(request))
        self.message_user(request, _("Bookings that may be called about again: %d.") % count)

    @admin.action(description=_("No longer booked: record as cancelled"), permissions=["review"])
    def record_as_cancelled(self, request: HttpRequest, chosen: DisappearanceQuerySet) -> None:
        count = vanished.record_as_cancelled(chosen, by=actor(request))
        self.message_user(request, _("Bookings recorded as cancelled: %d.") % count)
