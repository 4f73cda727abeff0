"""The page that says what a merge of clinics will do, before it is done."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminSelectWidget

from interventions.setup.merging import check_merge, merge_clinics, what_moves
from interventions.teams import adopt_new_clinics
from scheduling.admin.base import actor, admin_page
from scheduling.merges import CannotMerge
from scheduling.models import Clinic


class MergeForm(forms.Form):
    survivor = forms.ModelChoiceField(
        Clinic.objects.all(),
        label=_("The clinic to keep"),
        empty_label=_("Choose one"),
        widget=UnfoldAdminSelectWidget,
    )


def merge_page(request: HttpRequest, pk: int) -> HttpResponse:
    adopt_new_clinics()
    duplicate = get_object_or_404(Clinic, pk=pk)
    form = MergeForm(request.POST or request.GET or None)
    form.fields["survivor"].queryset = Clinic.objects.exclude(pk=pk)  # type: ignore[attr-defined]
    context = {"form": form, "duplicate": duplicate}
    if form.is_valid():
        survivor = form.cleaned_data["survivor"]
        try:
            if request.method == "POST":
                merge_clinics(duplicate, survivor, by=actor(request))
                messages.success(request, _("%s is now part of this clinic.") % duplicate)
                return redirect("admin:scheduling_clinic_change", survivor.pk)
            check_merge(duplicate, survivor)
            context |= {"survivor": survivor, "moving": what_moves(duplicate).items()}
        except CannotMerge as refusal:
            form.add_error("survivor", str(refusal))
    return admin_page(request, "interventions/setup/merge.html", str(_("Merge clinics")), **context)
