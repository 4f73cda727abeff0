"""The comparison of benefit with risk, and each team's switch."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from interventions.benefit.fitting import fit_in_background, name_of, needs_of
from interventions.benefit.loading import load_randomised
from interventions.benefit.presenting import evidence_of, verdict
from interventions.benefit.switching import (
    CannotSwitch,
    obstacle_to,
    rank_by_benefit,
    rank_by_risk,
)
from interventions.models import BenefitModel, Team
from interventions.setup.starting import start
from interventions.views.pages import needs
from risk.uplift.verdict import doubt_allowed
from scheduling.admin.base import actor, admin_page

OVERVIEW = "admin:interventions_benefitmodel_changelist"


def overview(request: HttpRequest) -> HttpResponse:
    job = fit_in_background.latest()
    if "progress" in request.GET:
        if job and job.is_active:
            return render(request, "interventions/benefit/progress.html", {"job": job})
        return HttpResponse(headers={"HX-Refresh": "true"})
    randomised = load_randomised()
    wanted, model = needs_of(randomised), randomised.last_model
    return admin_page(
        request,
        "interventions/benefit/overview.html",
        _("Rank by benefit"),
        **(_described(model) if model else {}),
        job=job,
        needs=[(name_of(need), need) for need in wanted],
        is_ready=all(need.is_met for need in wanted),
        left_out=randomised.left_out,
        teams=_teams(model),
        others=BenefitModel.objects.exclude(pk=model.pk if model else 0)
        .defer("stored_study")
        .order_by("-pk"),
    )


def earlier(request: HttpRequest, model: int) -> HttpResponse:
    found = get_object_or_404(BenefitModel, pk=model)
    return admin_page(request, "interventions/benefit/model.html", str(found), **_described(found))


@require_POST
@needs("interventions.add_benefitmodel")
def fit(request: HttpRequest) -> HttpResponse:
    if not start(request, fit_in_background):
        messages.info(request, _("A comparison is already under way."))
    return redirect(OVERVIEW)


@require_POST
@needs("interventions.change_benefitmodel")
def switch(request: HttpRequest, team: int, model: int | None = None) -> HttpResponse:
    found = get_object_or_404(Team, pk=team)
    try:
        if model is None:
            rank_by_risk(found, by=actor(request))
            messages.success(request, _("%s ranks by risk from its next list on.") % found)
        else:
            rank_by_benefit(found, get_object_or_404(BenefitModel, pk=model), by=actor(request))
            messages.success(request, _("%s ranks by benefit from its next list on.") % found)
    except CannotSwitch as refusal:
        messages.error(request, _("Nothing was changed. %s") % refusal)
    return redirect(OVERVIEW)


def _described(model: BenefitModel) -> dict[str, Any]:
    headline, because = verdict(model)
    return {
        "model": model,
        "headline": headline,
        "because": because,
        "doubt": doubt_allowed(model.look),
        "pilots": model.pilots.order_by("started_at"),
        **(evidence_of(model.study) if model.study else {}),
    }


def _teams(latest: BenefitModel | None) -> list[dict[str, Any]]:
    """With no winner to offer, only those that have something to switch back from."""
    study = latest.study if latest and latest.has_won else None
    teams = Team.objects.with_clinics().prefetch_related("rules", "benefit_model")
    return [
        {
            "team": team,
            "fell_back": team.benefit_model and obstacle_to(team.benefit_model, team),
            "obstacle": obstacle,
            "may_switch": study and not obstacle and team.benefit_model != latest,
            "part": study and study.teams.get(team.pk),
        }
        for team in (teams if study else teams.exclude(benefit_model=None))
        for obstacle in [latest and obstacle_to(latest, team)]
    ]
