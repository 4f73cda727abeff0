"""Gives visits all that routing needs: risk, baseline, eligibility and thresholds."""

from collections.abc import Collection
from datetime import date, datetime

import polars as pl

from interventions.eligibility import exclusions
from interventions.models import Enrolment, Team
from interventions.queues import Reason
from risk.baselines import compute_baselines
from risk.features import compute_features
from risk.loading import load_for_scoring
from risk.scoring import Scorer
from scheduling import bulk
from scheduling.bulk import Among


def score_between(
    scorer: Scorer, clinics: list[int], first: date, last: date, only: list[int] | None = None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The booked visits with their risks and baselines, and the features behind those."""
    due = clinics, first, last, scorer.moment
    history = load_for_scoring(scorer.policy, *due, only=only)
    visits = history.awaited_between(*due)
    if only is not None:
        visits = visits.filter(pl.col("appointment").is_in(only))
    features = compute_features(history, visits)
    visits = visits.hstack(scorer.risks(features))
    return visits.hstack(compute_baselines(history, visits, features)), features


def with_rules(
    visits: pl.DataFrame, team: Team, moment: datetime, ignoring: Collection[Reason] = ()
) -> pl.DataFrame:
    ids = visits["appointment"]
    chosen = Enrolment.objects.in_call_arm_at(moment).filter(Among("appointment", ids))
    checked = exclusions(ids, team, moment, ignoring).with_columns(
        in_call_arm=pl.col("appointment").is_in(list(chosen.values_list("appointment", flat=True)))
    )
    thresholds = bulk.read(
        team.rules.all(), "clinic", "risk_threshold", "deviation_threshold", "fewest_visits"
    )
    return visits.join(checked, "appointment", "left", maintain_order="left").join(
        thresholds, "clinic", "left", maintain_order="left"
    )
