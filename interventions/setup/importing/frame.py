"""What the wizard's pages share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from scheduling import audit
from scheduling.admin.base import EVERY_CLINIC, actor, admin_page
from scheduling.imports.uploads import profile_of
from scheduling.kinds import APPOINTMENTS
from scheduling.models import Upload

FIRST_PAGE = "admin:interventions_gettingstarted_import"
STEPS = {
    "file": _("File"),
    "columns": _("Columns"),
    "statuses": _("Statuses"),
    "preview": _("Preview"),
    "dry_run": _("Dry run"),
    "progress": _("Import"),
}
may_import = permission_required(["scheduling.add_batch", EVERY_CLINIC], raise_exception=True)


def about_an_upload(view: Callable[[HttpRequest, Upload], HttpResponse]) -> Callable[..., Any]:
    """Only whoever sent a file can see it."""

    @may_import
    @wraps(view)
    def with_upload(request: HttpRequest, upload_id: UUID) -> HttpResponse:
        if upload := Upload.objects.of(actor(request)).filter(pk=upload_id).first():
            return view(request, upload)
        messages.info(request, _("That file is no longer here. It was imported or discarded."))
        return redirect(FIRST_PAGE)

    return with_upload


def steps_of(upload: Upload | None) -> list[str]:
    has_statuses = not upload or profile_of(upload).kind == APPOINTMENTS.name
    return [step for step in STEPS if step != "statuses" or has_statuses]


def url_of(step: str, upload_id: UUID) -> str:
    return reverse(f"{FIRST_PAGE}_{step}", args=[upload_id])


def go_on(step: str, upload: Upload) -> HttpResponse:
    steps = steps_of(upload)
    return redirect(url_of(steps[steps.index(step) + 1], upload.pk))


def step_page(
    request: HttpRequest, step: str, upload: Upload | None, **context: Any
) -> HttpResponse:
    steps = steps_of(upload)
    at = steps.index(step)
    trail = [
        {
            "title": STEPS[each],
            "is_current": place == at,
            "is_done": place < at,
            "url": upload and 0 < place < at and step != "progress" and url_of(each, upload.pk),
        }
        for place, each in enumerate(steps)
    ]
    template = f"interventions/importing/{step}.html"
    return admin_page(
        request, template, str(_("Import a file")), upload=upload, trail=trail, **context
    )


def log_view(request: HttpRequest, upload: Upload, patients: Iterable[int] = ()) -> None:
    what = f"Rows of a file uploaded for {upload.source}"
    audit.record(audit.Action.VIEWED, what, by=actor(request), patients=patients)
