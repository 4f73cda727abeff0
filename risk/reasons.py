"""Says why a score is high, from the model's own contributions. It describes, it does not diagnose.

Reasons are worked out when they are read, from the model and the features stored with the score.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from django.utils.translation import gettext as _

from risk.estimators import Predictor
from risk.features import FAMILIES, by_topic
from risk.features.clinic import this_clinic
from risk.features.declaration import Topic, Values
from risk.models import RiskModel, Score

MOST_REASONS = 3
# In log-odds. Anything less moves a risk by about a percentage point at most.
SMALLEST_CONTRIBUTION = 0.05
TOPICS: dict[str, tuple[Topic, str]] = {
    topic.name: (topic, family.about) for family in FAMILIES for topic in family.topics
}


@dataclass(frozen=True)
class Explanation:
    # Strongest first.
    reasons: list[str]
    # "patient", "booking", "both", or None if nothing raises the risk.
    comes_from: str | None

    @property
    def origin(self) -> str:
        return {
            "patient": _("Mostly this patient's own pattern"),
            "booking": _("Mostly this booking"),
            "both": _("Both the patient's pattern and this booking"),
        }.get(self.comes_from or "", "")


def explain(scores: Sequence[Score]) -> dict[int, Explanation]:
    """By score id."""
    by_model: dict[int | None, list[Score]] = defaultdict(list)
    for score in scores:
        by_model[score.model_id].append(score)
    models = RiskModel.objects.only("trained_at", "status").in_bulk([pk for pk in by_model if pk])
    explanations: dict[int, Explanation] = {}
    for pk, some in by_model.items():
        if pk and not models[pk].is_readable:
            lost = _("The reasons can't be shown, because the model that gave this risk is damaged")
            explanations |= {score.pk: Explanation([lost], None) for score in some}
            continue
        predictor = models[pk].predictor if pk else Predictor()
        topics = by_topic(predictor.contributions(stored_features(some)))
        for at, score in enumerate(some):
            weights = {name: float(shares[at]) for name, shares in topics.items()}
            values: Values = defaultdict(lambda: None, score.features)
            explanations[score.pk] = Explanation(_in_words(values, weights), _origin(weights))
    return explanations


def stored_features(scores: Sequence[Score]) -> pl.DataFrame:
    features = pl.DataFrame([score.features for score in scores], infer_schema_length=None)
    return features.with_columns(pl.selectors.numeric().cast(pl.Float32))


def _in_words(values: Values, weights: Mapping[str, float]) -> list[str]:
    def worded(name: str) -> str | None:
        if name in TOPICS:
            return TOPICS[name][0].wording(values)
        # An extra column can be a diagnosis, which has no place on a call list.
        return _("Other details from the scheduling system")

    raising = [name for name, weight in weights.items() if weight >= SMALLEST_CONTRIBUTION]
    # The clinic's own rate is the same all down its list, so it only fills a spare line.
    raising.sort(key=lambda name: (name == this_clinic.name, -weights[name]))
    reasons = [text for name in raising if (text := worded(name))]
    return [*dict.fromkeys(reasons)][:MOST_REASONS] or [
        _("Nothing stands out about this patient or booking")
    ]


def _origin(weights: Mapping[str, float]) -> str | None:
    totals = {"patient": 0.0, "booking": 0.0}
    for name, weight in weights.items():
        totals[TOPICS[name][1] if name in TOPICS else "patient"] += weight
    lesser, greater = sorted(totals, key=lambda side: totals[side])
    if totals[greater] < SMALLEST_CONTRIBUTION:
        return None
    return "both" if totals[lesser] > totals[greater] / 2 else greater
