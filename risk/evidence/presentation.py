"""Arranges stored evidence for the model page and the backtest report."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from django.utils.translation import gettext as _

from risk.evidence.charts import line_chart
from risk.features import FAMILIES, title_of, topic_titles
from risk.features.weather import MEASURES
from risk.models import RiskModel

TOPICS_SHOWN = 12
DAYS = ("first_day", "judged_from", "last_day")


def present(evidence: Mapping[str, Any]) -> dict[str, Any]:
    """`figures` is always there. The rest is missing where no model could be trained."""
    figures = evidence["figures"]
    families = {family.name: family.title for family in FAMILIES}
    rules = {
        "smoothed_miss_rate": _("Smoothed miss rate"),
        "previous_miss_then_lead_time": _("Previous miss, then lead time"),
        "longest_lead_time": _("Longest lead time"),
    }
    levels = evidence.get("levels", {})
    return {
        **evidence,
        **{name: date.fromisoformat(evidence[name]) for name in DAYS if name in evidence},
        "rankings": [
            (_("This model"), figures),
            *((rules[n], r) for n, r in figures["rules"].items()),
        ],
        "candidates": [
            {**each, "label": RiskModel.Kind(each["kind"]).label}
            for each in evidence.get("candidates", [])
        ],
        "clinics": [
            {**each, "level": levels.get(str(each["clinic"]), "system")}
            for each in figures["clinics"]
        ],
        "importance": _bars(
            (title_of(each["topic"]), each["size"])
            for each in evidence.get("importance", [])[:TOPICS_SHOWN]
        ),
        "ablation": _bars(
            (families.get(each["family"], _("Extra columns")), each["loss"])
            for each in evidence.get("ablation", [])
        ),
        "topics_used": topic_titles(evidence.get("inputs", [])),
        "uses_weather": bool(set(MEASURES) & set(evidence.get("inputs", []))),
        "charts": _charts(figures),
    }


def _bars(pairs: Any) -> list[dict[str, Any]]:
    values = list(pairs)
    longest = max((value for _label, value in values), default=0)
    return [
        {"label": label, "value": value, "width": round(100 * value / longest) if value > 0 else 0}
        for label, value in values
    ]


def _charts(figures: Mapping[str, Any]) -> dict[str, dict]:
    def line(rows: str, x: str, y: str) -> list[tuple[float, float]]:
        return [(row[x], row[y]) for row in figures[rows]]

    measures = {_("F1"): "f1", _("Precision"): "precision", _("Recall"): "recall"}
    charts = {
        "calibration": line_chart(
            {_("Share missed"): line("calibration", "risk", "missed")},
            _("Risk given"),
            diagonal=True,
        ),
        "thresholds": line_chart(
            {title: line("thresholds", "threshold", name) for title, name in measures.items()},
            _("Risk threshold"),
        ),
    }
    if len(weeks := figures["weeks"]) > 1:
        first = date.fromisoformat(weeks[0]["week"])
        numbers = [(date.fromisoformat(each["week"]) - first).days / 7 for each in weeks]
        shown = {_("AUROC"): "auroc", _("Mean risk"): "mean_risk", _("Share missed"): "miss_rate"}
        charts["weeks"] = line_chart(
            {
                title: list(zip(numbers, (w[name] for w in weeks), strict=True))
                for title, name in shown.items()
            },
            _("Week beginning"),
            lambda number: f"{first + timedelta(weeks=number):%d %b}",
            x_step=1,
        )
    return charts
