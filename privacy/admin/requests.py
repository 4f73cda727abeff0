"""Finding one patient, and exporting or erasing all that is held about them."""

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminSelectWidget

from interventions.views.pages import needs, paged
from privacy.models import Erasure
from privacy.requests.consequences import consequences_for
from privacy.requests.erasing import CannotErase, erase, readmit
from privacy.requests.exporting import FORMATS, export
from privacy.requests.person import Person
from privacy.requests.traces import forget_searches
from scheduling import audit
from scheduling.admin.base import actor, admin_page
from scheduling.admin.forms import text_field
from scheduling.downloads import attachment
from scheduling.models import Patient, Source
from scheduling.search import find_patients

HOME = "admin:privacy_erasure_changelist"
MOST_FOUND = 20


class SearchForm(forms.Form):
    query = text_field(_("Find the patient"), help_text=_("Name, phone, id or record number"))


class ConfirmationForm(forms.Form):
    typed = text_field(_("To confirm, type their patient id"))

    def __init__(self, person: Person, data: dict | None) -> None:
        super().__init__(data)
        self.person = person

    def clean_typed(self) -> None:
        if self.cleaned_data["typed"] not in [each.external_id for each in self.person.records]:
            raise forms.ValidationError(_("That is not this patient's id."))


class ReadmissionForm(forms.Form):
    source = forms.ModelChoiceField(
        Source.objects.all(), label=_("Source"), empty_label=None, widget=UnfoldAdminSelectWidget
    )
    id = text_field(_("Their patient id there"))


def search(request: HttpRequest) -> HttpResponse:
    form, found = SearchForm(request.POST or None), []
    if form.is_valid():
        matches = find_patients(form.cleaned_data["query"], Patient.objects.all())
        ordered = matches.select_related("source").order_by("family_name", "given_name", "pk")
        found = list(ordered[: MOST_FOUND + 1])
        _log_view(request, [patient.pk for patient in found[:MOST_FOUND]])
    return admin_page(
        request,
        "privacy/search.html",
        str(_("Export or erase")),
        form=form,
        found=found[:MOST_FOUND],
        has_more=len(found) > MOST_FOUND,
        page=paged(request, Erasure.objects.order_by("-pk")),
        under_a_lost_key=Erasure.objects.under_a_lost_key().count(),
    )


def patient_page(request: HttpRequest, pk: int) -> HttpResponse:
    person = _person(pk)
    _log_view(request, person.numbers)
    title = str(_("Export or erase"))
    return admin_page(request, "privacy/patient.html", title, person=person, pk=pk)


@require_POST
def download(request: HttpRequest, pk: int) -> HttpResponse:
    if (format := request.POST.get("format", "")) not in FORMATS:
        raise BadRequest
    if not (document := export(_person(pk), format, by=actor(request))):
        raise Http404
    # Not by their name, which would stay in the browser's history.
    return attachment(document, f"patient-data-{pk}.{format}")


@needs("privacy.add_erasure")
def erase_page(request: HttpRequest, pk: int) -> HttpResponse:
    person = _person(pk)
    form = ConfirmationForm(person, request.POST or None)
    context: dict[str, object] = {"person": person, "pk": pk, "form": form}
    try:
        if form.is_valid():
            return _erased(request, erase(person, by=actor(request)))
        context["expected"] = consequences_for(person)
    except CannotErase as refusal:
        context["refusal"] = refusal
    _log_view(request, person.numbers)
    return admin_page(request, "privacy/erase.html", str(_("Erase a patient")), **context)


@needs("privacy.change_erasure")
def readmit_page(request: HttpRequest) -> HttpResponse:
    form = ReadmissionForm(request.POST or None)
    if form.is_valid():
        if readmit(**form.cleaned_data, by=actor(request)):
            messages.success(request, _("Their sources can send them again."))
            return redirect(HOME)
        form.add_error("id", _("No erased patient had this id in that source."))
    return admin_page(request, "privacy/readmit.html", str(_("Let a patient back in")), form=form)


def _erased(request: HttpRequest, erasure: Erasure) -> HttpResponse:
    # This request's own copy would otherwise be saved over the one that was cleared.
    forget_searches(request.session)
    messages.success(request, _("Erased. Note the number %d in your register.") % erasure.pk)
    if erasure.files_left:
        left = _("Files that could not be deleted: %d. Tell whoever runs the server.")
        messages.error(request, left % erasure.files_left)
    return redirect(HOME)


def _person(pk: int) -> Person:
    return Person.of(get_object_or_404(Patient, pk=pk))


def _log_view(request: HttpRequest, patients: list[int]) -> None:
    if patients:
        audit.record(audit.Action.VIEWED, "Export or erase", by=actor(request), patients=patients)
