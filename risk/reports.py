"""The evidence for a stored model or a backtest, ready for the one template that shows both."""

from typing import Any

from django.utils.translation import gettext as _

from risk.backtesting import Backtest
from risk.evidence.influence import ablation, importance
from risk.evidence.presentation import present
from risk.labels import POLICIES, Policy
from risk.models import RiskModel


def model_report(model: RiskModel) -> dict[str, Any]:
    return {
        **present(model.evidence),
        "title": str(model),
        "model": model,
        "kind": model.get_kind_display(),
        "policy": POLICIES[model.policy],
    }


def backtest_report(backtest: Backtest, figures: dict[str, Any], policy: Policy) -> dict[str, Any]:
    evidence: dict[str, Any] = {"figures": figures, "kind": RiskModel.Kind.MISS_RATE}
    if build := backtest.last_build:
        evidence |= {**build.about, "importance": importance(build), "ablation": ablation(build)}
    return {
        **present(evidence),
        "title": _("Backtest, %(from)s to %(to)s") % figures,
        "kind": RiskModel.Kind(evidence["kind"]).label,
        "policy": policy,
        "trainings": backtest.trainings,
    }
