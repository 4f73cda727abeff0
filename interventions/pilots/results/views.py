from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from interventions.models import Pilot
from interventions.pilots.results.files import TooFewPatients, as_csv, as_html
from interventions.pilots.results.report import Report, open_report
from scheduling.admin.base import actor, admin_page
from scheduling.downloads import attachment


def report_page(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    template = "interventions/pilot_reports/page.html"
    return admin_page(request, template, _("Pilot report"), report=report)


def report_file(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    return _download(report, as_html(report, by=actor(request)), "html")


def report_rows(request: HttpRequest, pk: int) -> HttpResponse:
    report = _report(request, pk)
    try:
        return _download(report, as_csv(report, by=actor(request)), "csv")
    except TooFewPatients as refusal:
        messages.error(request, str(refusal))
        return redirect("admin:pilot_report", pk)


def _report(request: HttpRequest, pk: int) -> Report:
    started = Pilot.objects.visible_to(request.user).exclude(started_at=None)
    return open_report(get_object_or_404(started, pk=pk), by=actor(request))


def _download(report: Report, text: str, kind: str) -> HttpResponse:
    name = f"pilot-{report.pilot.pk}{'-interim' if report.is_interim else ''}.{kind}"
    return attachment(text, name)
