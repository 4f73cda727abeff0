"""Says why a score is high, from the model's own contributions. It describes, it does not diagnose.

Reasons are worked out when they are read, from the model and the features stored with the score.
"""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl
from django.utils.translation import gettext as _

from risk.estimators import Predictor
from risk.features import TOPICS
from risk.features.declaration import Values
from risk.models import RiskModel, Score
from scheduling.columns import EXTRA_PREFIX

MOST_REASONS = 3
# In log-odds. Anything less moves a risk by about a percentage point at most.
SMALLEST_CONTRIBUTION = 0.05


def reasons_for(scores: Sequence[Score]) -> dict[int, list[str]]:
    """By score id, strongest first."""
    by_model: dict[int | None, list[Score]] = defaultdict(list)
    for score in scores:
        by_model[score.model_id].append(score)
    models = RiskModel.objects.only("trained_at").in_bulk([pk for pk in by_model if pk])
    reasons = {}
    for pk, some in by_model.items():
        predictor = models[pk].predictor if pk else Predictor()
        shares = predictor.estimator.contributions(stored_features(some))
        for score, contributions in zip(some, shares.iter_rows(named=True), strict=True):
            reasons[score.pk] = _in_words(defaultdict(lambda: None, score.features), contributions)
    return reasons


def stored_features(scores: Sequence[Score]) -> pl.DataFrame:
    features = pl.DataFrame([score.features for score in scores], infer_schema_length=None)
    return features.with_columns(pl.selectors.numeric().cast(pl.Float32))


def _in_words(values: Values, contributions: dict[str, float]) -> list[str]:
    worded = [
        (weight, topic.wording(values))
        for topic in TOPICS
        if (weight := sum(contributions.get(name, 0) for name in topic.features))
        >= SMALLEST_CONTRIBUTION
    ]
    worded += [
        (
            weight,
            f"{name.removeprefix(EXTRA_PREFIX).replace('_', ' ').capitalize()}: {values[name]}",
        )
        for name, weight in contributions.items()
        if name.startswith(EXTRA_PREFIX) and weight >= SMALLEST_CONTRIBUTION and values[name]
    ]
    strongest = [text for _weight, text in sorted(worded, key=lambda pair: -pair[0]) if text]
    return strongest[:MOST_REASONS] or [_("Nothing stands out about this patient or booking")]
