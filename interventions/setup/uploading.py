"""The page that takes a file of appointments."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import permission_required
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget, UnfoldAdminSelectWidget, UnfoldBooleanWidget

from interventions.setup.starting import start
from interventions.setup.steps import PAGE
from scheduling.admin.base import admin_page
from scheduling.imports.profiles import built_in_profiles
from scheduling.imports.uploads import LARGEST_UPLOAD_MB, import_upload
from scheduling.models import Clinic, Source
from scheduling.models.sources import DEFAULT_SOURCE
from scheduling.places import country_choices, zone_choices
from scheduling.statuses import Status

TOO_LARGE = _("The file is over %d MB. Compress it as .csv.gz, or send it in parts.")
# A real file must not update made-up visits that happen to have the same ids.
REAL_SOURCES = Source.objects.filter(is_simulated=False)


def _choice(label: Any, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, choices=choices, widget=UnfoldAdminSelectWidget, **options
    )


class UploadForm(forms.Form):
    upload = forms.FileField(
        label=_("File"),
        max_length=255,
        widget=UnfoldAdminFileFieldWidget({"accept": ".csv,.gz,.tsv,.txt"}),
        help_text=_("CSV or .csv.gz, up to %d MB. Our copy is deleted once it has been read.")
        % LARGEST_UPLOAD_MB,
    )
    source = _choice(
        _("Source"),
        lambda: REAL_SOURCES.values_list("name", "name"),
        help_text=_("The system that the file comes from. Its ids mean nothing in another."),
    )
    profile = _choice(
        _("Layout"),
        lambda: [("", _("Standard columns")), *((name, name) for name in built_in_profiles())],
        required=False,
    )
    timezone = _choice(
        _("Time zone of new clinics"),
        lambda: [("", _("Choose one")), *zone_choices()],
        help_text=_("It can't be changed once a clinic has appointments."),
    )
    country = _choice(
        _("Country of new clinics"),
        lambda: [("", _("Set it later")), *country_choices()],
        required=False,
        help_text=_("Decides public holidays and how local phone numbers are read."),
    )
    date_order = _choice(
        _("Dates like 03/09/2027"),
        [("", _("Work it out from the file")), ("dmy", _("Day first")), ("mdy", _("Month first"))],
        required=False,
    )
    is_history = forms.BooleanField(
        label=_("This file is history"),
        required=False,
        widget=UnfoldBooleanWidget,
        help_text=_("Tick it for more of the past, so that the model can learn from it."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if clinic := Clinic.objects.order_by("pk").first():
            self.initial = {"timezone": clinic.timezone, "country": clinic.country}
        # A source's first load is history in any case, and settles its time zone.
        is_first = not REAL_SOURCES.exclude(first_loaded_at=None).exists()
        del self.fields["is_history" if is_first else "timezone"]
        self.sources = list(REAL_SOURCES.values_list("name", flat=True))
        if len(self.sources) < 2:
            del self.fields["source"]

    def clean_upload(self) -> UploadedFile:
        upload: UploadedFile = self.cleaned_data["upload"]
        if (upload.size or 0) > LARGEST_UPLOAD_MB * 2**20:
            raise forms.ValidationError(TOO_LARGE % LARGEST_UPLOAD_MB)
        return upload

    def arguments(self) -> dict[str, Any]:
        only_source = self.sources[0] if self.sources else DEFAULT_SOURCE
        given = self.cleaned_data
        return {"source": only_source, "file_name": given["upload"].name, **given}


@permission_required("scheduling.add_batch", raise_exception=True)
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        if start(request, import_upload, **form.arguments()):
            return redirect(PAGE)
        form.add_error(None, _("Another file is being imported. Send this one when it is done."))
    template = "interventions/setup/upload.html"
    context = {"form": form, "statuses": Status.values}
    return admin_page(request, template, str(_("Import a file")), **context)
