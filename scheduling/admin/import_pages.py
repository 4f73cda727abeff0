"""One import: what came of it, its rejected rows, and undoing it."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling import audit
from scheduling.admin.base import actor, admin_page
from scheduling.downloads import attachment
from scheduling.ingest.quality import doubts_in
from scheduling.jobs import Background, Busy
from scheduling.models import Batch, Job, Patient, Rejection
from scheduling.rejections import causes_of, export_rejections
from scheduling.undo.applying import undo_in_background
from scheduling.undo.plan import CannotUndo, Plan, check_undoable
from scheduling.undo.summary import (
    Summary,
    appointments_left,
    patients_left,
    summarise,
    summarise_in_background,
)

CAUSES_SHOWN = IDS_SHOWN = 20
# Planning a larger import's undo could outlast a proxy's patience.
MOST_ROWS_AT_ONCE = 50_000
PREVIEW_LASTS = timedelta(minutes=1)


class ConfirmForm(forms.Form):
    key = forms.UUIDField()


def overview(request: HttpRequest, batch: Batch) -> HttpResponse:
    if request.method == "POST":
        raise PermissionDenied
    causes = causes_of(batch)
    return _page(
        request,
        "scheduling/import.html",
        batch,
        causes=causes[:CAUSES_SHOWN],
        other_rows=sum(cause.rows for cause in causes[CAUSES_SHOWN:]),
        waiting=Rejection.objects.waiting().filter(batch=batch).count(),
        doubts=doubts_in(batch.quality),
        held_off=(batch.vanished or 0) - batch.vanished_en_masse,
        replays=batch.replays.select_related("replay_of").order_by("pk"),
        **_undoing(batch),
    )


@permission_required("scheduling.view_rejection", raise_exception=True)
def rejected_rows(request: HttpRequest, batch: Batch) -> HttpResponse:
    if not batch.rejected:
        raise Http404
    name = f"import-{batch.pk}-rejected.csv"
    return attachment(export_rejections(batch, by=actor(request)), name)


@permission_required("scheduling.undo_batch", raise_exception=True)
def undo(request: HttpRequest, batch: Batch) -> HttpResponse:
    try:
        if not (form := ConfirmForm(request.POST)).is_valid():
            if batch.rows > MOST_ROWS_AT_ONCE:
                return _slow_confirmation(request, batch)
            return _confirmation(request, Plan(batch))
        undo_in_background.start(by=actor(request), key=form.cleaned_data["key"], batch_id=batch.pk)
    except CannotUndo as refusal:
        messages.error(request, str(refusal))
    except Busy:
        messages.error(request, _("Another import is being undone. Try again when it has ended."))
    return redirect("admin:scheduling_batch_change", batch.pk)


def _confirmation(request: HttpRequest, plan: Plan) -> HttpResponse:
    visits, patients = appointments_left(plan), patients_left(plan)
    if len(visits) or len(patients):
        what = f"Ids of the records that undoing import {plan.batch.pk} would leave"
        shown = Patient.objects.filter(source=plan.batch.source_id)
        shown = shown.filter(external_id__in=patients.head(IDS_SHOWN)).union(
            shown.filter(appointments__external_id__in=visits.head(IDS_SHOWN))
        )
        audit.record(audit.Action.VIEWED, what, by=actor(request), patients=[p.pk for p in shown])
    return _page(
        request,
        "scheduling/undo_import.html",
        plan.batch,
        summary=summarise(plan),
        left=[
            (label, ids.head(IDS_SHOWN).to_list(), max(0, len(ids) - IDS_SHOWN))
            for label, ids in ((_("Appointments"), visits), (_("Patients"), patients))
            if len(ids)
        ],
    )


def _slow_confirmation(request: HttpRequest, batch: Batch) -> HttpResponse:
    """The page asks again until its figures are ready. A job keeps no ids, so it shows none."""
    check_undoable(batch)
    job = _job_of(summarise_in_background, batch)
    if not (job and (job.is_active or job.heard_at > timezone.now() - PREVIEW_LASTS)):
        job = None
        with suppress(Busy):
            summarise_in_background.start(by=actor(request), key=uuid4(), batch_id=batch.pk)
    summary = Summary(job.result) if job and job.result else None
    error = job.error if job else ""
    return _page(request, "scheduling/undo_import.html", batch, summary=summary, error=error)


def _job_of(work: Background, batch: Batch) -> Job | None:
    job = work.latest()
    return job if job and job.arguments["batch_id"] == batch.pk else None


def _undoing(batch: Batch) -> dict[str, Any]:
    job = _job_of(undo_in_background, batch)
    state = {"job": job, "undone": Summary(job.result) if job and job.result else None}
    try:
        check_undoable(batch)
    except CannotUndo as refusal:
        return state | {"why_not": str(refusal)}
    return state


def _page(request: HttpRequest, template: str, batch: Batch, **context: Any) -> HttpResponse:
    title = _("Import %s") % batch.pk
    return admin_page(request, template, title, batch=batch, **context)
