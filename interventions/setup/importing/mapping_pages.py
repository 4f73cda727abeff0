"""The steps that take a file and settle how to read it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions.setup.importing.columns_form import ColumnsForm
from interventions.setup.importing.file_form import FileForm
from interventions.setup.importing.frame import (
    FIRST_PAGE,
    about_an_upload,
    go_on,
    log_view,
    may_import,
    step_page,
    url_of,
)
from interventions.setup.importing.preview_table import preview_table
from interventions.setup.importing.reading_form import ReadingForm
from interventions.setup.importing.running_pages import start_dry_run
from interventions.setup.importing.statuses_form import StatusesForm
from scheduling.admin.base import actor
from scheduling.imports import previews
from scheduling.imports.uploads import choose_sheet, delete_uploads, profile_of
from scheduling.ingest import Refused
from scheduling.models import Patient, Upload


@may_import
def file(request: HttpRequest) -> HttpResponse:
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        try:
            return go_on("file", form.save(by=actor(request)))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    unfinished = Upload.objects.of(actor(request)).only("file_name", "changed_at")
    return step_page(
        request, "file", None, form=form, unfinished=unfinished.order_by("-changed_at")
    )


@about_an_upload
def columns(request: HttpRequest, upload: Upload) -> HttpResponse:
    if "sheet" in request.POST:
        try:
            choose_sheet(upload, request.POST["sheet"])
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect(request.path)
    form = ColumnsForm(upload, request.POST or None)
    if form.is_valid():
        form.save()
        return go_on("columns", upload)
    log_view(request, upload)
    return step_page(request, "columns", upload, form=form, sheet=profile_of(upload).sheet)


@about_an_upload
def statuses(request: HttpRequest, upload: Upload) -> HttpResponse:
    try:
        form = StatusesForm(upload, request.POST or None)
    except Refused:
        return redirect(url_of("columns", upload.pk))
    if form.is_valid():
        form.save()
        # Another map gives other meanings, which should be seen before going on.
        stays = "apply" in request.POST or "status_map" in form.changed_data
        return redirect(request.path) if stays else go_on("statuses", upload)
    log_view(request, upload)
    return step_page(request, "statuses", upload, form=form)


@about_an_upload
def preview(request: HttpRequest, upload: Upload) -> HttpResponse:
    form = ReadingForm(upload, request.POST or None)
    if form.is_valid():
        form.save()
        if "dry_run" in request.POST:
            start_dry_run(request, upload)
        return redirect(request.path) if "apply" in request.POST else go_on("preview", upload)
    try:
        shown = previews.preview(upload)
    except Refused as refusal:
        log_view(request, upload)
        return step_page(request, "preview", upload, form=form, refusal=refusal)
    ids = [row["patient_id"] for row in shown.rows]
    held = Patient.objects.filter(source=upload.source, external_id__in=ids)
    log_view(request, upload, held.values_list("pk", flat=True))
    return step_page(request, "preview", upload, form=form, **preview_table(shown))


@require_POST
@about_an_upload
def discard(request: HttpRequest, upload: Upload) -> HttpResponse:
    delete_uploads(Upload.objects.filter(pk=upload.pk))
    messages.success(request, _("Our copy of the file has been deleted."))
    return redirect(FIRST_PAGE)
