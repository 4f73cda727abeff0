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
from risk.reasons import stored_features
from risk.regression import log_odds_of
from scheduling import bulk

RECENT = timedelta(days=28)
FEWEST_VISITS, FEWEST_OF_EACH = 300, 30
SCORES_TO_COMPARE = 3000
LARGE_SHIFT = 0.25


def check_scores(model: RiskModel, now: datetime) -> Iterator[Finding]:
    live = Score.objects.filter(model=model, is_replay=False, scored_at__gt=now - RECENT)
    live = live.filter(appointment__source__is_test=False)
    scores = bulk.read(live, "id", "appointment", "risk", miss_rate="features__miss_rate")
    scores = scores.sort("id").unique("appointment", keep="last", maintain_order=True)
    # Listed visits are left out, as they are from training: a call may be why they were kept.
    history = load_outcomes(POLICIES[model.policy], scores["appointment"])
    scores, labels = (
        scores.join(history.listings, "appointment", "anti", maintain_order="left"),
        history.labels(now),
    )
    yield from _against_outcomes(
        scores.join(labels.select("appointment", "patient", "missed"), "appointment")
    )
    yield _feature_drift(model, scores["id"].gather_every(len(scores) // SCORES_TO_COMPARE + 1))


def _against_outcomes(rows: pl.DataFrame) -> Iterator[Finding]:
    misses = int(rows["missed"].sum())
    if len(rows) < FEWEST_VISITS or min(misses, len(rows) - misses) < FEWEST_OF_EACH:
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
            *rows.select(pl.mean("risk", "missed")).row(0), slope.estimate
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
