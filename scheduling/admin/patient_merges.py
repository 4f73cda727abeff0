"""Joining two records of one person, after seeing them side by side."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from scheduling import audit
from scheduling.admin.base import SystemWideAdmin, actor, admin_page
from scheduling.admin.forms import text_field
from scheduling.merges import CannotMerge, merge_patients, undo_merge
from scheduling.models import Patient, PatientMerge
from scheduling.search import find_patients

MOST_FOUND = 8
SIDES = {"duplicate": _("The duplicate"), "survivor": _("The record to keep")}


class MergeForm(forms.Form):
    find_duplicate = text_field(_("Find the duplicate"), required=False)
    find_survivor = text_field(_("Find the record to keep"), required=False)
    duplicate = forms.ModelChoiceField(Patient.objects.all(), required=False)
    survivor = forms.ModelChoiceField(Patient.objects.all(), required=False)

    def clean(self) -> None:
        if "find" not in self.data and not all(map(self.cleaned_data.get, SIDES)):
            raise forms.ValidationError(_("Choose one record on each side."))

    def found(self, side: str) -> list[Patient]:
        if not (query := self.is_bound and self.cleaned_data.get(f"find_{side}")):
            return []
        matches = find_patients(query, Patient.objects.all()).select_related("source")
        return list(matches.order_by("family_name", "given_name", "pk")[:MOST_FOUND])


@admin.register(PatientMerge)
class PatientMergeAdmin(SystemWideAdmin):
    fields = ["duplicate", "survivor"]
    list_display = ["duplicate", "survivor", "known_from", "merged_by", "known_until", "undone_by"]
    list_display_links = None
    list_select_related = ["duplicate", "survivor"]
    actions = ["undo"]
    add_label = _("Merge two records")
    when_empty = _("If one person has two records, merge them so that their history is joined.")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None and bool(super().has_change_permission(request))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = MergeForm(request.POST or None)
        if form.is_valid() and "find" not in request.POST:
            try:
                return self.merge(request, *(form.cleaned_data[side] for side in SIDES))
            except CannotMerge as refusal:
                form.add_error(None, str(refusal))
        sides: list[dict[str, Any]] = [
            {"title": title, "search": form[f"find_{s}"], "choice": form[s], "found": form.found(s)}
            for s, title in SIDES.items()
        ]
        if shown := [patient.pk for side in sides for patient in side["found"]]:
            audit.record(audit.Action.VIEWED, "Records to merge", by=actor(request), patients=shown)
        context = {"form": form, "sides": sides, "can_merge": all(s["found"] for s in sides)}
        return admin_page(request, "scheduling/patient_merge.html", str(self.add_label), **context)

    @transaction.atomic
    def merge(self, request: HttpRequest, duplicate: Patient, survivor: Patient) -> HttpResponse:
        self.log_addition(request, merge_patients(duplicate, survivor, by=actor(request)), None)
        self.message_user(request, _("The two records are now one patient."))
        return redirect("admin:scheduling_patientmerge_changelist")

    @admin.action(description=_("Undo the selected merges"), permissions=["change"])
    @transaction.atomic
    def undo(self, request: HttpRequest, merges: QuerySet[PatientMerge]) -> None:
        for merge in merges.filter(known_until=None):
            undo_merge(merge, by=actor(request))
            self.log_change(request, merge, "Patient merge undone")
        self.message_user(request, _("The records are separate again."))
