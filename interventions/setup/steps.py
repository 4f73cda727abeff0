"""The way from an empty system to a list, and afterwards the place to import, train or run."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.contrib.auth.decorators import permission_required
from django.db.models import F, Max, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions.models import Run
from interventions.setup.jobs import make_lists, train_model
from interventions.setup.starting import start
from risk.models import RiskModel
from scheduling.admin.base import admin_page
from scheduling.imports.upload_jobs import import_upload
from scheduling.jobs import Background
from scheduling.models import Appointment, Batch, Clinic, Job

# In this order, each needs what the one before it makes.
WORK = {"importing": import_upload, "training": train_model, "running": make_lists}
PAGE = "admin:interventions_gettingstarted_changelist"


def getting_started(request: HttpRequest) -> HttpResponse:
    jobs = {name: work.latest() for name, work in WORK.items()}
    context = {
        **jobs,
        **_progress(request.user),
        "batch": _last_import(jobs["importing"]),
        "is_busy": any(job and job.is_active for job in jobs.values()),
        "has_scheduler": not settings.CELERY_TASK_ALWAYS_EAGER,
    }
    if "HX-Request" in request.headers:
        return render(request, "interventions/setup/steps.html", context)
    template = "interventions/setup/getting_started.html"
    return admin_page(request, template, _("Getting started"), **context)


@require_POST
@permission_required("risk.add_training", raise_exception=True)
def train_now(request: HttpRequest) -> HttpResponse:
    return _start_after(request, train_model, [import_upload])


@require_POST
@permission_required("interventions.add_run", raise_exception=True)
def run_now(request: HttpRequest) -> HttpResponse:
    return _start_after(request, make_lists, [import_upload, train_model])


def _start_after(request: HttpRequest, work: Background, earlier: list[Background]) -> HttpResponse:
    if any(each.is_active() for each in earlier):
        messages.warning(
            request, _("An earlier step is under way. Try again when it has finished.")
        )
    else:
        start(request, work)
    return redirect(PAGE)


def _progress(user: Any) -> dict[str, Any]:
    """From the data itself, so that work done by command, feed or schedule counts too."""
    runs = Run.objects.published().filter(is_replay=False)
    latest = runs.order_by("date").values_list("date", flat=True).last()
    colleagues = get_user_model().objects.filter(is_staff=True, is_active=True).exclude(pk=user.pk)
    return {
        "clinics": Clinic.objects.visible_to(user).count(),
        "has_appointments": Appointment.objects.exists(),
        "model": RiskModel.objects.in_use_at(timezone.now()),
        "night": latest
        and runs.filter(date=latest).aggregate(
            day=Max("date"), visits=Sum("scored"), patients=Sum(F("outreach") + F("investigate"))
        ),
        "colleagues": colleagues.count(),
    }


def _last_import(job: Job | None) -> Batch | None:
    """The last upload's, even if it rejected every row, unless a feed has come since."""
    uploaded = Batch.objects.filter(pk=job.result.get("batch")).first() if job else None
    batches = [batch for batch in (uploaded, Batch.objects.last_feed()) if batch]
    return max(batches, key=lambda batch: batch.progressed_at, default=None)
