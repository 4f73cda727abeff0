"""Which teams may rank by benefit, and the switch on and back."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import BenefitModel, Team
from interventions.models.benefit import Obstacle
from risk.models import PolicyChoice, RiskModel
from risk.uplift.study import FEWEST_OF_A_TEAM
from scheduling import audit


class CannotSwitch(Exception):
    """The message is for the administrator."""


@transaction.atomic
def rank_by_benefit(team: Team, model: BenefitModel, *, by: str) -> None:
    """From the team's next list on."""
    if obstacle := obstacle_to(model, team):
        raise CannotSwitch(obstacle.label)
    if model != BenefitModel.latest_under(model.policy):
        raise CannotSwitch(_("There is a later benefit model."))
    _switch(team, model, by)


@transaction.atomic
def rank_by_risk(team: Team, *, by: str) -> None:
    _switch(team, None, by)


def obstacle_to(model: BenefitModel, team: Team) -> Obstacle | None:
    """Asked at the switch, and again every night."""
    if obstacle := _within_study(model, team):
        return obstacle
    if model.policy != PolicyChoice.in_force().key:
        return Obstacle.OTHER_POLICY
    if model.had_risk_model != has_risk_model():
        return Obstacle.OTHER_RISKS
    latest = BenefitModel.latest_under(model.policy) or model
    if not latest.has_won or _within_study(latest, team) == Obstacle.WORSE_HERE:
        return Obstacle.OVERTURNED
    return None


def has_risk_model() -> bool:
    return RiskModel.objects.in_use_at(timezone.now()) is not None


def _within_study(model: BenefitModel, team: Team) -> Obstacle | None:
    if not (study := model.study):
        return Obstacle.DAMAGED
    if not model.has_won:
        return Obstacle.LOST
    if study.visits_of(team.pk, [rules.clinic_id for rules in team.rules.all()]) < FEWEST_OF_A_TEAM:
        return Obstacle.UNTRIED
    return Obstacle.WORSE_HERE if study.teams[team.pk].over_risk.high < 0 else None


def _switch(team: Team, model: BenefitModel | None, by: str) -> None:
    before = Team.objects.select_for_update(no_key=True).get(pk=team.pk).benefit_model
    team.benefit_model = model
    if model != before:
        team.save(update_fields=["benefit_model"])
        changes = {"Ranks outreach by": (before or "Risk", model or "Risk")}
        audit.record(audit.Action.CHANGED, f"Team: {team}", by=by, subject=team, changes=changes)
