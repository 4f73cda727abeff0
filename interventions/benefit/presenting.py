"""A benefit model's evidence in words and pictures, for its page and for the command."""

from typing import Any

from django.utils.translation import gettext as _

from interventions.models import BenefitModel
from interventions.models.benefit import Obstacle
from interventions.reports.counting import GROUPS
from risk.evidence.charts import line_chart
from risk.features import title_of
from risk.uplift.study import Study
from risk.uplift.verdict import doubt_allowed

TOPICS_SHOWN = 8


def verdict(model: BenefitModel) -> tuple[str, str]:
    """A headline, and what lies behind it."""
    if not (study := model.study):
        return _("This model can't be used"), str(Obstacle.DAMAGED.label)
    gain = study.comparison.over_risk
    figures = {"gain": abs(gain.value)}
    if model.has_won:
        return _("Ranking by benefit won"), _(
            "Among held-out patients it prevented %(gain).1f more misses for each 100 calls than "
            "ranking by risk. That is too large a lead to put down to chance."
        ) % figures
    if not study.uplift.effects and study.uplift.share >= 0:
        why = _("Nothing known about a visit, beyond its risk, told who gains most from a call.")
    elif gain.value <= 0:
        why = _("Among held-out patients, ranking by benefit prevented no more misses than risk.")
    elif gain.at_least(doubt_allowed(model.look)) > 0:
        why = _("Benefit led risk, but did no better than calling at random or not calling at all.")
    else:
        why = (
            _(
                "Ranking by benefit prevented %(gain).1f more misses for each 100 calls, "
                "but a lead of that size could be chance."
            )
            % figures
        )
    return _("Keep ranking by risk"), why


def evidence_of(study: Study) -> dict[str, Any]:
    names = {"benefit": _("Benefit"), "risk": _("Risk"), "random": _("At random")}
    strongest = sorted(study.influences.items(), key=lambda pair: -pair[1])[:TOPICS_SHOWN]
    curves = {names[name]: points for name, points in study.curves.items()}
    return {
        "prevented": [(names[name], each) for name, each in study.comparison.prevented.items()],
        "leads": [
            (_("Benefit's lead over risk"), study.comparison.over_risk),
            (_("Benefit's lead over random"), study.comparison.over_random),
        ],
        "qini": line_chart(curves, _("Share of enrolled visits called, best first")),
        "shifts": [(GROUPS[audit], groups) for audit, groups in study.shifts.items()],
        "influences": [
            {"label": title_of(name), "value": size, "width": round(100 * size / strongest[0][1])}
            for name, size in strongest
            if size
        ],
    }
