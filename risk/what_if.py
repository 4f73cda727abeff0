"""Scores a booking that has not been made, as the night would if it ran now. Stores nothing."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from risk.baselines import compute_baselines
from risk.features import compute_features
from risk.history import History
from risk.loading import load_for_booking
from risk.models import Score
from risk.scoring import Scorer
from scheduling.clock import FOREVER, INSTANT

# No stored row has this id.
IMAGINED = 0


def score_booking(booking: Mapping[str, Any], moment: datetime) -> Score:
    """Takes a row of `History.bookings`, with no `patient` for someone new."""
    scorer = Scorer.as_last_used(moment)
    history = load_for_booking(
        scorer.policy, booking["clinic"], booking["day"], booking["patient"], moment
    )
    history = _with_booking(history, booking, moment)
    visit = history.awaited(pl.select(appointment=IMAGINED, moment=pl.lit(moment, INSTANT)))
    features = compute_features(history, visit)
    scored = scorer.risks(features).hstack(compute_baselines(history, visit, features))
    return Score(
        pk=IMAGINED,
        scored_at=moment,
        model=scorer.model,
        drift=scorer.drift,
        features=features.row(0, named=True),
        **scored.row(0, named=True),
    )


def _with_booking(history: History, booking: Mapping[str, Any], moment: datetime) -> History:
    period = {"known_from": moment - timedelta(microseconds=1), "known_until": FOREVER}
    row = {**booking, **period, "appointment": IMAGINED, "moved": False}
    patients = history.patients
    if not booking["patient"]:
        row["patient"] = IMAGINED
        patients = _with_row(patients, {"patient": IMAGINED, "has_own_id": True, **period})
    return replace(history, bookings=_with_row(history.bookings, row), patients=patients)


def _with_row(facts: pl.DataFrame, row: Mapping[str, Any]) -> pl.DataFrame:
    return pl.concat([facts, pl.DataFrame([row], facts.schema)])
