"""What a model's risks rest on."""

from typing import Any

import numpy as np
import polars as pl

from risk.evidence.metrics import auroc
from risk.features import FAMILIES, FEATURES, by_topic
from risk.learning.building import Build
from risk.learning.recipes import Recipe

# Enough to rank topics and families, at a small part of the cost.
VISITS_TO_EXPLAIN = 1000
VISITS_TO_REFIT = 50_000
EXTRAS = "extras"


def importance(build: Build) -> list[dict[str, Any]]:
    """How far each topic moves the log-odds of a typical visit."""
    features = build.held_back.features
    sample = features.gather_every(max(1, len(features) // VISITS_TO_EXPLAIN))
    topics = by_topic(build.predictor.contributions(sample))
    sizes = {name: float(np.abs(share - share.mean()).mean()) for name, share in topics.items()}
    return [{"topic": name, "size": sizes[name]} for name in sorted(sizes, key=lambda n: -sizes[n])]


def ablation(build: Build) -> list[dict[str, Any]]:
    """How much AUROC the recipe loses when it is fitted again without each family."""
    recipe, inputs = Recipe(build.selection.recipe.learners), set(build.about["inputs"])
    if recipe.kind == "miss_rate":
        return []
    earlier, later = build.earlier[-VISITS_TO_REFIT:], build.held_back

    def without(features: set[str]) -> float:
        risk = recipe.fit(earlier.without(features)).uncalibrated(later.features)
        return float(later.visits.with_columns(risk=pl.Series(risk)).select(auroc()).item())

    families = {family.name: inputs & set(family.features) for family in FAMILIES}
    families[EXTRAS] = inputs - set(FEATURES)
    whole = without(set())
    losses = {name: whole - without(features) for name, features in families.items() if features}
    return [
        {"family": name, "loss": losses[name]} for name in sorted(losses, key=lambda n: -losses[n])
    ]
