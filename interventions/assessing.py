"""Gives visits all that routing needs: risk, baseline, eligibility and thresholds."""

from datetime import datetime

import polars as pl

from interventions.eligibility import with_exclusion
from interventions.models import Team
from risk.baselines import compute_baselines
from risk.features import compute_features
from risk.history import History
from risk.scoring import Scorer
from scheduling import bulk


def score(
    history: History, visits: pl.DataFrame, scorer: Scorer
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The visits with their risks and baselines, and the features behind those."""
    features = compute_features(history, visits)
    visits = visits.hstack(scorer.risks(features))
    return visits.hstack(compute_baselines(history, visits, features)), features


def with_rules(visits: pl.DataFrame, team: Team, moment: datetime) -> pl.DataFrame:
    checked = with_exclusion(visits["appointment"], team, moment)
    exclusions = bulk.read(checked, "person", "exclusion", appointment="id")
    thresholds = bulk.read(
        team.rules.all(), "clinic", "risk_threshold", "deviation_threshold", "fewest_visits"
    )
    return visits.join(exclusions, "appointment", "left", maintain_order="left").join(
        thresholds, "clinic", "left", maintain_order="left"
    )
