import time
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.reports import status
from interventions.reports.board import as_csv, board_report
from interventions.reports.dashboard import dashboard_figures
from interventions.reports.forms import DashboardForm, MonthForm, ScopeForm
from interventions.reports.periods import year_before
from interventions.reports.tallies import StillCounting, tallies_for
from interventions.waitlist.figures import refill_figures
from risk.models import PolicyChoice
from scheduling import audit
from scheduling.admin.base import actor, admin_page
from scheduling.downloads import attachment

# After this long a page shows its progress and loads again, so no request times out.
COUNT_FOR_SECONDS = 4


def dashboard(request: HttpRequest) -> HttpResponse:
    form, title = DashboardForm(request.GET.dict(), request.user), _("Dashboard")
    if not form.is_valid() or not form.clinics:
        return report_page(request, "dashboard", title, form)
    clinics, period, policy = form.clinics, form.days, PolicyChoice.in_force()
    try:
        tallies = tallies_for(clinics, period, policy, time.monotonic() + COUNT_FOR_SECONDS)
    except StillCounting as progress:
        response = report_page(request, "dashboard", title, form, progress=progress)
        response["Refresh"] = "0"
        return response
    return report_page(
        request,
        "dashboard",
        title,
        form,
        policy=policy,
        **dashboard_figures(tallies, clinics, period),
        today=status.calls_today(clinics),
        follow_ups=status.open_follow_ups(clinics),
        refills=refill_figures(clinics, period.first, period.last),
        nights=status.last_nights(form.visible_teams.filter(rules__clinic__in=clinics).distinct()),
        feeds=status.feeds(clinics),
        alerts=status.alerts_for(request.user),
    )


def monthly_report(request: HttpRequest, as_file: bool = False) -> HttpResponse:
    form, title = MonthForm(request.GET.dict(), request.user), _("Monthly report")
    if not form.is_valid() or not form.clinics:
        return report_page(request, "monthly", title, form)
    clinics, period, policy = form.clinics, form.days, PolicyChoice.in_force()
    last_year = year_before(period.first)
    now, then = (tallies_for(clinics, days, policy).visits for days in (period, last_year))
    report = board_report(now, then, clinics)
    if not as_file:
        about = {"policy": policy, "last_year": last_year.first, "made_at": timezone.now()}
        return report_page(request, "monthly", title, form, report=report, **about)

    month = f"{period.first:%Y-%m}"
    what = f"Monthly report for {month}: {form.scope_name}"
    audit.record(audit.Action.EXPORTED, what, by=actor(request))
    name = f"missed-visits-{month}{'' if period.is_finished else '-unfinished'}.csv"
    return attachment(as_csv(report, period, policy), name)


def monthly_csv(request: HttpRequest) -> HttpResponse:
    return monthly_report(request, as_file=True)


def report_page(
    request: HttpRequest, name: str, title: str, form: ScopeForm, **context: Any
) -> HttpResponse:
    page = admin_page(request, f"interventions/reports/{name}.html", title, form=form, **context)
    page.status_code = 400 if form.errors else 200
    return page
