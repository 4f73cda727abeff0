from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from scheduling.admin.base import (
    NamesPatients,
    ScopedAdmin,
    Uncounted,
    VisibleClinicFilter,
    actor,
    admin_page,
)
from scheduling.admin.forms import BookingForm, OutcomeForm
from scheduling.models import Appointment


@admin.register(Appointment)
class AppointmentAdmin(NamesPatients, Uncounted, ScopedAdmin):
    list_display = ["external_id", "when", "patient", "clinic", "status"]
    list_filter = ["status", ("clinic", VisibleClinicFilter), "day"]
    list_select_related = ["patient", "clinic"]
    search_fields = ["external_id__exact", "patient__external_id__exact", "^patient__family_name"]
    search_help_text = _("Appointment id, patient id or family name")
    when_empty = _("They arrive by import or from a feed.")
    ordering = ["-day", "-start", "-pk"]

    @admin.display(description=_("when"), ordering="day")
    def when(self, appointment: Appointment) -> str:
        return appointment.when

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = BookingForm(request.user, request.POST or None)
        if form.is_valid() and form.save(by=actor(request)):
            self.message_user(request, _("The appointment was added."))
            return redirect("admin:scheduling_appointment_changelist")
        return admin_page(
            request, "scheduling/booking.html", str(_("Add an appointment")), form=form
        )

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kw: Any
    ) -> HttpResponse:
        """The source owns the booking, so the only thing to change here is its outcome."""
        appointment = self.viewable_or_404(request, object_id)
        may_record = self.has_change_permission(request) and appointment.is_current
        form = OutcomeForm(appointment, request.POST or None) if may_record else None
        if request.method == "POST" and not form:
            raise PermissionDenied
        if form and form.is_valid() and form.save(by=actor(request)):
            self.message_user(request, _("The outcome was recorded."))
            return redirect(request.path)
        self.log_view(request, appointment)
        return admin_page(
            request,
            "scheduling/appointment.html",
            str(appointment),
            appointment=appointment,
            outcomes=appointment.outcomes.select_related("batch").order_by("-pk"),
            form=form,
        )
