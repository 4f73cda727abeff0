"""The result in plain words, claiming no more than its interval allows."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from interventions.pilots.results.contest import Contest
from interventions.pilots.results.intervals import Estimate
from interventions.pilots.results.outcomes import Effects
from risk.evidence.fairness import FEWEST_PATIENTS

# Haybittle and Peto's bar. A watched result will clear the usual one by luck sooner or later.
WATCHED_LEVEL = 0.999


@dataclass(frozen=True)
class Verdict:
    key: str
    title: str
    detail: str
    tone: str = "plain"


def on_calls(effects: Effects, level: float) -> Verdict:
    arms = effects.if_known.call, effects.if_known.control
    usual, strict = effects.missed.difference, effects.missed.difference_at(level)
    if not (usual and strict) or min(arm.visits for arm in arms) < FEWEST_PATIENTS:
        detail = _("Each arm needs at least %d patients whose visit has a known outcome.")
        return Verdict("too_few", _("Too few outcomes to say anything"), detail % FEWEST_PATIENTS)
    detail = _(
        "Of every 100 patients put down for a call, %(call).1f missed their visit, against "
        "%(control).1f with the usual reminder alone. The true effect is probably between "
        "%(low)s and %(high)s misses for every 100 patients."
    ) % {
        "call": 100 * (effects.missed.call.share or 0),
        "control": 100 * (effects.missed.control.share or 0),
        **_ends(usual),
    }
    if usual.covers(0):
        caution = _("That does not show that calls do nothing.")
        return Verdict("unclear", _("No clear effect on misses"), f"{detail} {caution}")
    if strict.covers(0):
        caution = _("An early result has to be much stronger than this to rule out luck.")
        return Verdict("unclear", _("Too early to tell"), f"{detail} {caution}")
    if effects.rests_on_unknowns:
        caution = _("But so many visits have no outcome that they could reverse the result.")
        return Verdict("unclear", _("Too many outcomes are missing"), f"{detail} {caution}", "warn")
    if usual.value > 0:
        return Verdict("more", _("Calls led to more misses"), detail, "bad")
    return Verdict("fewer", _("Calls prevented misses"), detail, "good")


def on_model(contest: Contest, effects: Effects, level: float) -> Verdict:
    usual, strict = contest.lead(), contest.lead(level)
    apart = contest.patients["model_only"] + contest.patients["rule_only"]
    if not (usual and strict) or apart < 4 * FEWEST_PATIENTS:
        detail = _("Too few patients were picked by one and not by the other.")
        return Verdict("too_few", _("The model can't be compared with the rule"), detail)
    detail = _(
        "For every 100 patients, choosing by the model probably prevents between %(low)s and "
        "%(high)s misses than choosing by the rule."
    ) % _ends(usual)
    if strict.covers(0) or effects.rests_on_unknowns:
        return Verdict("unclear", _("No clear winner between the model and the rule"), detail)
    if usual.value > 0:
        return Verdict("model", _("The model beat the simple rule"), detail, "good")
    return Verdict("rule", _("The simple rule beat the model"), detail, "bad")


def _ends(estimate: Estimate) -> dict[str, str]:
    def in_words(share: float) -> str:
        return (_("%.1f fewer") if share < 0 else _("%.1f more")) % abs(100 * share)

    low, high = sorted([estimate.low, estimate.high], reverse=estimate.high < 0)
    return {"low": in_words(low), "high": in_words(high)}
