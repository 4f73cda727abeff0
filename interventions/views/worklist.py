"""Today's list for a team."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions import claims
from interventions.calls import undoable_call
from interventions.models import FollowUp, Run, Team, WorkItem
from interventions.phones import numbers_by_person
from interventions.queues import CALL_QUEUES, Queue, Reason
from interventions.schedule import awaited_folders, is_past_run_time, overdue_folders
from interventions.teams import adopt_new_clinics
from interventions.views import sheets
from interventions.views.pages import asked_date, needs, page_of_patients, remembered, staff_member
from interventions.worklists import Entry, entries_of, everyone_listed_by
from risk.models import RiskModel
from risk.reasons import Explanation, explain
from scheduling.models import Batch, ClinicCode

# A nightly feed with a little slack.
DATA_IS_OLD_AFTER = timedelta(hours=26)


def worklist(request: HttpRequest) -> HttpResponse:
    adopt_new_clinics()
    teams = list(Team.objects.visible_to(request.user))
    team = remembered(request, "team", teams) or next(iter(teams), None)
    context: dict[str, Any] = {"teams": teams, "team": team, "rows": []}
    if team:
        day, latest = asked_date(request), team.runs.latest_list()
        runs = team.runs.published().order_by("date")
        run = runs.filter(date=day).first() if day else latest or runs.last()
        is_past = bool(run and run != latest and not run.is_replay)
        context |= {"run": run, "day": day, "is_workable": run and run == latest}
        context |= _team_status(team) | (_list(request, run, is_past) if run else {})
    patients = [entry.item.patient_id for entry, _explanation in context["rows"]]
    if last_call := undoable_call(staff_member(request)):
        patients.append(last_call.patient_id)
    return page_of_patients(
        request, "worklist", _("Worklist"), patients, last_call=last_call, **context
    )


@require_POST
@needs("interventions.change_workitem")
def next_patient(request: HttpRequest, team: int, queue: str) -> HttpResponse:
    run = _latest_list(request, team)
    among = WorkItem.objects.visible_to(request.user)
    if item := claims.claim_next(run, queue, among, by=staff_member(request)):
        return redirect("admin:interventions_workitem_change", item.pk)
    messages.info(request, _("Nobody is waiting for a call just now."))
    return redirect(list_url(run, queue))


def sheet(request: HttpRequest, team: int, form: str) -> HttpResponse:
    """Only those who may be called at this moment."""
    run = _latest_list(request, team)
    entries = entries_of(run, WorkItem.objects.visible_to(request.user))
    entries = [entry for entry in entries if entry.to_call_about and not entry.is_done]
    numbers = numbers_by_person(entry.item.patient for entry in entries)
    rows = [
        [
            Queue(entry.queue).label,
            *sheets.patient_cells(patient),
            sheets.phones_cell(numbers[patient.person_id], entry.lead.appointment.clinic.country),
            _("%s, with an interpreter") % patient.language
            if patient.interpreter
            else patient.language,
            "; ".join(sheets.visit_cell(visit.appointment) for visit in entry.to_call_about),
            entry.last_call,
        ]
        for queue in CALL_QUEUES
        for entry in entries
        if entry.queue == queue
        for patient in [entry.item.patient]
    ]
    columns = [
        _("Queue"),
        *sheets.patient_columns(),
        _("Phone"),
        _("Language"),
        _("Visits"),
        _("Last call"),
    ]
    patients = [entry.item.patient_id for entry in entries]
    with timezone.override(run.team.timezone):
        return sheets.Sheet(
            _("Worklist"), f"{run.team}, {run.list_day}", columns, rows, patients
        ).response(request, form)


def list_url(run: Run, queue: str) -> str:
    query = {"team": run.team_id, "queue": queue} | ({"date": run.date} if run.is_replay else {})
    return reverse("admin:interventions_workitem_changelist", query=query)


def _latest_list(request: HttpRequest, team: int) -> Run:
    runs = get_object_or_404(Team.objects.visible_to(request.user), pk=team).runs
    if not (run := runs.latest_list()):
        raise Http404
    return run


def _team_status(team: Team) -> dict[str, Any]:
    sources = ClinicCode.objects.filter(clinic__rules__team=team).values_list("source", flat=True)
    feeds = (Batch.objects.filter(source=source).last_feed() for source in set(sources))
    # A list is only as fresh as its slowest source.
    data_from = min(
        (at for f in feeds if f and (at := f.extracted_at or f.finished_at)), default=None
    )
    follow_ups = FollowUp.objects.filter(clinic__rules__team=team).open()
    unpublished = team.runs.filter(date=team.today(), published_at=None)
    return {
        "today": team.today(),
        "data_from": data_from,
        "data_is_old": data_from and timezone.now() - data_from > DATA_IS_OLD_AFTER,
        "awaited": awaited_folders(team, timezone.now()),
        "overdue": overdue_folders(team, timezone.now()),
        "is_past_run_time": is_past_run_time(team, timezone.now()),
        "has_failed": unpublished.exclude(error="").exists(),
        "follow_ups": follow_ups.tally(),
    }


def _list(request: HttpRequest, run: Run, is_past: bool) -> dict[str, Any]:
    asked = request.GET.get("queue")
    queue = asked if asked in CALL_QUEUES else Queue.OUTREACH
    among = WorkItem.objects.visible_to(request.user)
    entries = everyone_listed_by(run, among) if is_past else entries_of(run, among)
    by_queue = {each: [entry for entry in entries if entry.queue == each] for each in CALL_QUEUES}
    # What is still to do stays at the top, so that nobody scrolls past their own work.
    shown = sorted(by_queue[Queue(queue)], key=lambda entry: entry.is_done and not is_past)
    # A pilot's visits, and those that staff added, can lie outside the team's window.
    days = [v.appointment.day for entry in entries for v in entry.to_call_about or [entry.lead]]
    days += filter(None, [run.first_day, run.last_day])
    return {
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
        "has_pilot": any(e.lead.decision and e.lead.decision.reason == Reason.PILOT for e in shown),
        "queue": queue,
        "is_past": is_past,
        "has_fallen_back": _has_fallen_back(run),
        "tabs": [(q, sum(is_past or not e.is_done for e in some)) for q, some in by_queue.items()],
        "rows": _explained(shown),
        "total": len(entries),
        "done": sum(entry.is_done for entry in entries),
        "tried": sum(bool(entry.last_call) and not entry.is_done for entry in entries),
        "anyone_ready": any(e.is_ready or e.item.caller == request.user for e in entries),
        "next_retry": min(
            (e.item.retry_at for e in entries if e.item.is_resting and e.item.retry_at),
            default=None,
        ),
    }


def _has_fallen_back(run: Run) -> bool:
    """Whether a later model than the run's would have scored it, but for being damaged."""
    if run.is_replay or not (run.model_id and run.published_at):
        return False
    its_data = RiskModel.objects.filter(pk=run.model_id).values("data_until")
    later = RiskModel.objects.filter(data_until__gt=its_data)
    return later.filter(damaged_at__lte=run.published_at).exists()


def _explained(entries: list[Entry]) -> list[tuple[Entry, Explanation | None]]:
    explanations = explain([entry.lead.score for entry in entries if entry.lead.score])
    return [
        (entry, explanations[entry.lead.score.pk] if entry.lead.score else None)
        for entry in entries
    ]
