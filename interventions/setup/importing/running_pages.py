"""The steps that run in the background."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from interventions.setup.importing.frame import (
    about_an_upload,
    go_on,
    log_view,
    may_import,
    step_page,
    url_of,
)
from interventions.setup.importing.reading_form import ProfileNameForm
from interventions.setup.starting import start
from scheduling.admin.base import actor
from scheduling.imports.profiles import save_profile
from scheduling.imports.upload_jobs import import_upload, try_upload
from scheduling.imports.uploads import keep_upload, profile_of
from scheduling.ingest.quality import doubts_in
from scheduling.jobs import Background
from scheduling.models import Batch, Job, Upload


def start_dry_run(request: HttpRequest, upload: Upload) -> None:
    if upload.dry_run or start(request, try_upload, upload_id=str(upload.pk)):
        return
    if not _job_of(try_upload, upload.pk):
        messages.warning(request, _("Another file's dry run is under way. Try again in a while."))


@may_import
def dry_run(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    # A second click can arrive after the import has ended and the upload has gone.
    job = _job_of(import_upload, upload_id)
    if job and job.state != Job.State.FAILED:
        return redirect(url_of("progress", upload_id))
    response: HttpResponse = _dry_run(request, upload_id)
    return response


@about_an_upload
def _dry_run(request: HttpRequest, upload: Upload) -> HttpResponse:
    if "dry_run" in request.POST:
        keep_upload(upload)
        start_dry_run(request, upload)
        return redirect(request.path)
    form = ProfileNameForm(upload, request.POST or None)
    if form.is_valid():
        if name := form.cleaned_data["name"]:
            save_profile(name, profile_of(upload), by=actor(request))
        keep_upload(upload, profile_name=name)
        if "save" in request.POST:
            messages.success(request, _("The profile %s is saved.") % name)
            return redirect(request.path)
        if start(request, import_upload, upload_id=str(upload.pk)) or _job_of(
            import_upload, upload.pk
        ):
            return go_on("dry_run", upload)
        form.add_error(None, _("Another file is being imported. Try again when it is done."))
    # In this order, a job that has ended has left its findings.
    job = _job_of(try_upload, upload.pk)
    upload.refresh_from_db(fields=["dry_run"])
    if upload.dry_run.get("rejections"):
        log_view(request, upload)
    doubts = doubts_in(upload.dry_run.get("quality", {}))
    return step_page(request, "dry_run", upload, form=form, job=job, doubts=doubts)


@may_import
def progress(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    if not (job := _job_of(import_upload, upload_id)):
        return redirect("admin:scheduling_batch_changelist")
    upload = Upload.objects.of(actor(request)).filter(pk=upload_id).first()
    batch = Batch.objects.filter(pk=job.result.get("batch")).first()
    return step_page(request, "progress", upload, job=job, batch=batch)


def _job_of(work: Background, upload_id: UUID) -> Job | None:
    job = work.latest()
    return job if job and job.arguments.get("upload_id") == str(upload_id) else None
