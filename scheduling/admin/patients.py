from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.timezone import localdate
from django.utils.translation import gettext_lazy as _

from scheduling import contact
from scheduling.admin.base import (
    NamesPatients,
    ReadOnly,
    ScopedAdmin,
    Uncounted,
    actor,
)
from scheduling.models import OptOut, Patient


@admin.register(Patient)
class PatientAdmin(NamesPatients, ReadOnly, Uncounted, ScopedAdmin):
    list_display = ["name", "external_id", "record_number", "birth_date", "phone"]
    search_fields = ["=external_id", "=record_number", "^family_name", "^given_name", "phone"]
    ordering = ["-pk"]
    actions = ["allow_calls", "mark_living"]
    search_help_text = _("Name, phone, patient id or record number")
    when_empty = _("Patients arrive with their appointments.")
    fieldsets = [
        (None, {"fields": [("name", "birth_date"), ("record_number", "sex"), "visits"]}),
        (_("Contact"), {"fields": ["calls", ("phone", "speaks"), "email", "postcode"]}),
        (_("Messages"), {"fields": [("preferred_channel", "sms_consent", "email_consent")]}),
        (_("In the scheduling system"), {"fields": [("held_in", "external_id"), "insurance"]}),
    ]

    @admin.display(description=_("patient"))
    def name(self, patient: Patient) -> str:
        return str(patient)

    @admin.display(description=_("appointments"))
    def visits(self, patient: Patient) -> str:
        url = reverse("admin:scheduling_appointment_changelist", query={"patient": patient.pk})
        return format_html('<a class="su-link" href="{}">{}</a>', url, _("Show appointments"))

    @admin.display(description=_("source"))
    def held_in(self, patient: Patient) -> str:
        return str(patient.source)

    @admin.display(description=_("language"))
    def speaks(self, patient: Patient) -> str:
        needs = str(_("Needs an interpreter")) if patient.interpreter else ""
        return " · ".join(filter(None, [patient.language, needs])) or "-"

    @admin.display(description=_("calls"))
    def calls(self, patient: Patient) -> str:
        records = patient.records()
        if any(record.deceased for record in records):
            return str(_("None: the patient has died"))
        if wish := OptOut.objects.filter(patient__in=records, known_until=None).first():
            told = {"name": wish.taken_by, "day": date_format(localdate(wish.known_from))}
            return _("None: they asked %(name)s on %(day)s") % told
        if any(record.do_not_contact for record in records):
            return str(_("None: the source says not to contact them"))
        return str(_("Allowed"))

    def has_opt_in_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("scheduling.change_patient")

    @admin.action(description=_("Allow calls again, as the patient asked"), permissions=["opt_in"])
    @transaction.atomic
    def allow_calls(self, request: HttpRequest, patients: QuerySet[Patient]) -> None:
        for patient in patients:
            contact.allow_calls(patient, by=actor(request))
            self.log_change(request, patient, "Calls allowed again")
        self.message_user(request, _("Done. It holds until the source next says not to contact."))

    @admin.action(description=_("Correct a death recorded by mistake"), permissions=["opt_in"])
    @transaction.atomic
    def mark_living(self, request: HttpRequest, patients: QuerySet[Patient]) -> None:
        for patient in patients:
            contact.lift(patient, "deceased", by=actor(request))
            self.log_change(request, patient, "Record of a death corrected")
        self.message_user(request, _("Done. Correct it in the scheduling system too."))
