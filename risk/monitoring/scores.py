"""Whether live scores still rank well, mean what they say, and rest on familiar inputs."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from risk.evidence.metrics import auroc
from risk.evidence.stability import shifts
from risk.features import topic_titles
from risk.labels import POLICIES
from risk.learning.gate import extra_loss_check, level_check, slope_check
from risk.loading import load_outcomes
from risk.models import RiskModel, Score
from risk.monitoring.findings import Finding
from risk.monitoring.learning import check_learning
from risk.reasons import stored_features
from risk.regression import log_odds_of
from risk.weights import effective_count, rarer_outcome, weighted_mean
from scheduling import bulk

RECENT = timedelta(days=28)
FEWEST_VISITS, FEWEST_OF_EACH = 300, 30
SCORES_TO_COMPARE = 3000
LARGE_SHIFT = 0.25


def check_scores(model: RiskModel, now: datetime, controls: pl.DataFrame) -> Iterator[Finding]:
    live = Score.objects.filter(
        is_replay=False, scored_at__gt=now - RECENT, appointment__source__is_test=False
    )
    scores = bulk.read(live, "id", "appointment", "model", "risk", miss_rate="features__miss_rate")
    history = load_outcomes(POLICIES[model.policy], scores["appointment"].unique())
    history = history.with_controls(controls)
    scores = scores.filter(model=model.pk).sort("id")
    scores = scores.unique("appointment", keep="last", maintain_order=True)
    # Listed visits are no labels, as in training: a call may be why they were kept.
    labels = history.labels(now).select("appointment", "patient", "missed", "weight")
    yield from _against_outcomes(scores.join(labels, "appointment"))
    yield _feature_drift(model, scores["id"].gather_every(len(scores) // SCORES_TO_COMPARE + 1))
    yield check_learning(history, now)


def _against_outcomes(rows: pl.DataFrame) -> Iterator[Finding]:
    visits, of_each = rows.select(visits=effective_count(), of_each=rarer_outcome()).row(0)
    if visits < FEWEST_VISITS or of_each < FEWEST_OF_EACH:
        for check in ("Ranking", "Calibration"):
            yield Finding(check, "Too few scored visits have an outcome yet.", None)
        return
    rows = rows.with_columns(pl.col("miss_rate").cast(pl.Float64))
    ours, rule = log_odds_of(rows["risk"]), log_odds_of(rows["miss_rate"])
    aurocs = rows.select(ours=auroc(), rule=auroc("miss_rate")).row(0)
    yield Finding(
        "Ranking",
        f"On {len(rows):,} visits that were not called about, AUROC is {aurocs[0]:.3f}, "
        f"against {aurocs[1]:.3f} for the smoothed miss rate.",
        extra_loss_check(rows, ours, rule, "the smoothed miss rate").passed,
    )
    slope = slope_check(rows, ours)
    yield Finding(
        "Calibration",
        "The mean risk was {:.1%}, and {:.1%} were missed. The calibration slope is {:.2f}.".format(
            *rows.select(weighted_mean(pl.col("risk", "missed"))).row(0), slope.estimate
        ),
        slope.passed and level_check(rows, ours).passed,
    )


def _feature_drift(model: RiskModel, ids: pl.Series) -> Finding:
    check = "Inputs"
    if len(ids) < FEWEST_VISITS:
        return Finding(check, "Too few visits have been scored yet.", None)
    features = stored_features(list(Score.objects.filter(bulk.Among("pk", ids)).only("features")))
    moved = [
        n
        for n, size in shifts(features, model.evidence["usual_values"]).items()
        if size > LARGE_SHIFT
    ]
    if not moved:
        return Finding(check, "Scored visits look like those that the model was judged on.", True)
    topics = topic_titles(moved)
    message = f"These differ from when the model was judged: {'; '.join(topics)}."
    return Finding(check, message + " Check the feed, then train again.", False)
