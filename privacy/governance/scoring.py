"""The model in use, what it learned from, and what is done with its scores."""

from typing import Any

from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.benefit.ranking import Ranking
from interventions.models import Pilot, Team
from risk.features import topic_titles
from risk.models import PolicyChoice, RiskModel
from scheduling.columns import EXTRA_PREFIX


def model() -> dict[str, Any] | None:
    if not (in_use := RiskModel.objects.in_use_at(timezone.now())):
        return None
    inputs = in_use.evidence.get("inputs", [])
    return {
        "number": in_use.pk,
        "kind": in_use.get_kind_display(),
        "trained_at": in_use.trained_at,
        "last_day": in_use.last_day,
        "policy": in_use.policy,
        "visits": in_use.evidence.get("visits"),
        "topics": topic_titles(inputs),
        "inputs": inputs,
        "extra_inputs": [
            n.removeprefix(EXTRA_PREFIX) for n in inputs if n.startswith(EXTRA_PREFIX)
        ],
        "fairness": in_use.evidence["figures"].get("fairness", []),
    }


def label_policy() -> dict[str, Any]:
    policy, choice = PolicyChoice.in_force(), PolicyChoice.objects.order_by("pk").last()
    return {
        "key": policy.key,
        "description": policy.description,
        "chosen_by": choice and choice.chosen_by,
        "chosen_at": choice and choice.chosen_at,
    }


def teams() -> list[dict[str, Any]]:
    serving: QuerySet = Team.objects.with_clinics().annotate(
        clinic_count=Count("rules"),
        lowest=Min("rules__risk_threshold"),
        highest=Max("rules__risk_threshold"),
    )
    return [
        {
            "name": team.name,
            "clinics": team.clinic_count,
            "is_shadow": team.is_shadow,
            "ranked_by": str(Ranking.at(timezone.now(), team).model or _("Risk")),
            "thresholds": sorted({team.lowest, team.highest}),
            "outreach_capacity": team.outreach_capacity,
            "investigate_capacity": team.investigate_capacity,
        }
        for team in serving.order_by("name")
    ]


def pilots() -> list[dict[str, Any]]:
    """Without why one was stopped, which is free text."""
    counted: QuerySet = Pilot.objects.annotate(
        randomised=Count("participants"),
        still_held=Count("participants", filter=Q(participants__patient__isnull=False)),
    )
    return [
        {
            "name": pilot.name,
            "question": pilot.get_design_display(),
            "state": pilot.state.label,
            "teams": [team.name for team in pilot.teams.all()],
            "approved_by": pilot.approved_by,
            "approved_on": pilot.approved_on,
            "approval_reference": pilot.approval_reference,
            "started_at": pilot.started_at,
            "ended_at": pilot.ended_at,
            "participants": pilot.randomised,
            "erased": pilot.randomised - pilot.still_held,
        }
        for pilot in counted.prefetch_related("teams").order_by("pk")
    ]
