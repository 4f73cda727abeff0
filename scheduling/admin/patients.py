from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from scheduling import contact
from scheduling.admin.base import (
    NamesPatients,
    ReadOnly,
    ScopedAdmin,
    SystemWideAdmin,
    Uncounted,
    actor,
)
from scheduling.merges import merge_patients, undo_merge
from scheduling.models import Patient, PatientMerge


@admin.register(Patient)
class PatientAdmin(NamesPatients, ReadOnly, Uncounted, ScopedAdmin):
    list_display = ["name", "external_id", "record_number", "birth_date", "phone"]
    search_fields = ["=external_id", "=record_number", "^family_name", "^given_name", "phone"]
    ordering = ["-pk"]
    actions = ["allow_calls", "mark_living"]
    fields = [
        *("name", "source", "external_id", "record_number", "birth_date", "sex", "phone", "email"),
        *("language", "interpreter", "insurance", "postcode"),
        *("deceased", "do_not_contact", "opted_out", "visits"),
    ]

    @admin.display(description=_("patient"))
    def name(self, patient: Patient) -> str:
        return str(patient)

    @admin.display(description=_("appointments"))
    def visits(self, patient: Patient) -> str:
        url = reverse("admin:scheduling_appointment_changelist", query={"patient": patient.pk})
        return format_html('<a class="su-link" href="{}">{}</a>', url, _("Show appointments"))

    @admin.display(description=_("asked not to be called"))
    def opted_out(self, patient: Patient) -> str:
        standing = patient.opt_outs.filter(known_until=None).first()
        return f"{date_format(standing.known_from)} ({standing.taken_by})" if standing else "-"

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


class MergeForm(forms.ModelForm):
    def clean(self) -> None:
        duplicate, survivor = (self.cleaned_data.get(name) for name in ("duplicate", "survivor"))
        if duplicate and survivor and duplicate.records().contains(survivor):
            raise forms.ValidationError(_("These are already one patient."))


@admin.register(PatientMerge)
class PatientMergeAdmin(SystemWideAdmin):
    form = MergeForm
    fields = raw_id_fields = ["duplicate", "survivor"]
    list_display = ["duplicate", "survivor", "known_from", "merged_by", "known_until", "undone_by"]
    list_display_links = None
    list_select_related = ["duplicate", "survivor"]
    actions = ["undo"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, str]:
        # An id in the address would be answered with a name, and no entry in the audit log.
        return {}

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None and bool(super().has_change_permission(request))

    def save_model(self, request: HttpRequest, obj: PatientMerge, form: Any, change: bool) -> None:
        obj.pk = merge_patients(obj.duplicate, obj.survivor, by=actor(request)).pk

    @admin.action(description=_("Undo the selected merges"), permissions=["change"])
    @transaction.atomic
    def undo(self, request: HttpRequest, merges: QuerySet[PatientMerge]) -> None:
        for merge in merges.filter(known_until=None):
            undo_merge(merge, by=actor(request))
            self.log_change(request, merge, "Patient merge undone")
        self.message_user(request, _("The records are separate again."))
