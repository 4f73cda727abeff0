"""The caller's pages: the worklist and the call card."""

from datetime import timedelta
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import AbstractBaseUser
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions import calls, claims
from interventions.forms import CallForm, WorklistForm
from interventions.models import FollowUp, Intervention, Run, Team, WorkItem
from interventions.queues import CALL_QUEUES, Queue
from interventions.teams import adopt_new_clinics
from interventions.worklists import entries_of, entry_for
from risk.reasons import explain
from scheduling.admin.base import admin_page
from scheduling.models import Appointment, Batch, ClinicCode

RECENT_VISITS = 10
may_view = permission_required("interventions.view_workitem", raise_exception=True)
may_call = permission_required("interventions.change_workitem", raise_exception=True)


def home(request: HttpRequest) -> HttpResponse:
    if request.user.has_perm("interventions.view_workitem"):
        return redirect("admin:interventions_workitem_changelist")
    return admin.site.index(request)


@may_view
def worklist(request: HttpRequest) -> HttpResponse:
    adopt_new_clinics()
    form = WorklistForm(request.GET)
    form.is_valid()
    teams = list(Team.objects.visible_to(request.user))
    team = _chosen_team(request, teams, form.cleaned_data.get("team"))
    context: dict[str, Any] = {"teams": teams, "team": team}
    if team:
        runs = team.runs.published().order_by("-date")
        day = form.cleaned_data.get("date")
        run = runs.filter(date=day).first() if day else runs.first()
        context |= {"run": run, "day": day, **_team_status(team)}
        if run:
            context |= _list(request, run, form.cleaned_data.get("queue") or Queue.OUTREACH)
            context["is_workable"] = not run.is_replay and run == runs.first()
    return admin_page(request, "interventions/worklist.html", _("Worklist"), **context)


@may_view
def card(request: HttpRequest, pk: int) -> HttpResponse:
    entry = entry_for(_item(request, pk))
    item, form = entry.item, CallForm(entry, request.POST or None)
    if request.method == "POST" and not request.user.has_perm("interventions.change_workitem"):
        raise PermissionDenied
    if form.is_valid():
        try:
            call = calls.record_call(item, form.call(), by=_caller(request))
        except claims.CannotCall as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"{item.patient}: {call}.")
            return _back_to_list(item.run, item.queue)

    records = item.patient.records()
    visits = Appointment.objects.visible_to(request.user).filter(patient__in=records)
    attempts = Intervention.objects.filter(
        item__in=WorkItem.objects.visible_to(request.user).filter(patient__in=records)
    )
    return admin_page(
        request,
        "interventions/card.html",
        str(item.patient),
        entry=entry,
        item=item,
        form=form,
        phones=list(dict.fromkeys(each.phone for each in [item.patient, *records] if each.phone)),
        languages=sorted({each.language for each in records} - {""}),
        needs_interpreter=any(each.interpreter for each in records),
        is_mine=item.claimed_by == request.user or form.is_bound,
        explanation=explain([entry.lead.score])[entry.lead.score.pk],
        recent_visits=visits.filter(day__lt=item.run.date).order_by("-day", "-start")[
            :RECENT_VISITS
        ],
        attempts=attempts.select_related("made_by").prefetch_related("answers").reverse()[:10],
        list_url=_list_url(item.run, item.queue),
    )


@require_POST
@may_call
def claim(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    try:
        claims.claim(item, by=_caller(request))
    except claims.CannotCall as refusal:
        messages.warning(request, str(refusal))
        return _back_to_list(item.run, item.queue)
    return redirect("admin:interventions_workitem_change", item.pk)


@require_POST
@may_call
def claim_next(request: HttpRequest, team: int, queue: str) -> HttpResponse:
    runs = get_object_or_404(Team.objects.visible_to(request.user), pk=team).runs
    if not (run := runs.published().order_by("date").last()):
        raise Http404
    if item := claims.claim_next(run, queue, by=_caller(request)):
        return redirect("admin:interventions_workitem_change", item.pk)
    messages.info(request, _("Nobody is waiting for a call in this queue."))
    return _back_to_list(run, queue)


@require_POST
@may_call
def release(request: HttpRequest, pk: int) -> HttpResponse:
    item = _item(request, pk)
    claims.release(item, by=_caller(request))
    return _back_to_list(item.run, item.queue)


def _caller(request: HttpRequest) -> AbstractBaseUser:
    return cast(AbstractBaseUser, request.user)


def _item(request: HttpRequest, pk: int) -> WorkItem:
    items = WorkItem.objects.visible_to(request.user).select_related("run__team", "patient")
    return get_object_or_404(items, pk=pk)


def _list_url(run: Run, queue: str) -> str:
    query = {"team": run.team_id, "queue": queue} | ({"date": run.date} if run.is_replay else {})
    return reverse("admin:interventions_workitem_changelist", query=query)


def _back_to_list(run: Run, queue: str) -> HttpResponse:
    return redirect(_list_url(run, queue))


def _chosen_team(request: HttpRequest, teams: list[Team], asked: int | None) -> Team | None:
    by_id = {team.pk: team for team in teams}
    if asked:
        if asked not in by_id:
            raise Http404
        request.session["team"] = asked
    return by_id.get(request.session.get("team", 0), teams[0] if teams else None)


def _team_status(team: Team) -> dict[str, Any]:
    sources = ClinicCode.objects.filter(clinic__rules__team=team).values("source")
    requests = (
        FollowUp.objects.open()
        .requests()
        .filter(
            appointment__clinic__rules__team=team,
            appointment__day__gte=team.today() - timedelta(days=7),
        )
    )
    return {
        "today": team.today(),
        "last_feed": Batch.objects.filter(source__in=sources).last_feed(),
        "has_failed": team.runs.filter(date=team.today(), published_at=None)
        .exclude(error="")
        .exists(),
        "requests": requests.select_related(
            "intervention", "appointment__patient", "appointment__clinic"
        ).order_by("intervention__made_at"),
    }


def _list(request: HttpRequest, run: Run, queue: str) -> dict[str, Any]:
    items = WorkItem.objects.visible_to(request.user).filter(decisions__run=run)
    visible = set(items.values_list("pk", flat=True))
    entries = [entry for entry in entries_of(run) if entry.item.pk in visible]
    shown = [entry for entry in entries if entry.queue == queue]
    explanations = explain([entry.lead.score for entry in shown])
    return {
        "queue": queue,
        "tabs": [(each, sum(entry.queue == each for entry in entries)) for each in CALL_QUEUES],
        "rows": [(entry, explanations[entry.lead.score.pk]) for entry in shown],
        "done": sum(entry.item.state == WorkItem.State.DONE for entry in shown),
        "anyone_ready": any(entry.is_ready for entry in shown),
    }
