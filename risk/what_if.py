"""Scores a booking that has not been made, as the night would if it ran now. Stores nothing."""

from collections.abc import Mapping, Sequence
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
from scheduling.clock import FOREVER, INSTANT, local_date
from scheduling.statuses import RESCHEDULED, ChangedBy

# No stored row has this id, or any below it.
IMAGINED = 0
TICK = timedelta(microseconds=1)


def score_bookings(
    bookings: Sequence[Mapping[str, Any]], moment: datetime, instead_of: int | None = None
) -> list[Score]:
    """Each is scored as if it alone were made, perhaps by moving an appointment.

    They are rows of `History.bookings` for one clinic and patient, who is None if new.
    """
    scorer, days = Scorer.as_last_used(moment), {booking["day"] for booking in bookings}
    clinic, patient = bookings[0]["clinic"], bookings[0]["patient"]
    history = load_for_booking(scorer.policy, clinic, days, patient, moment)
    zone = history.clinics.filter(clinic=clinic)["zone"].item()
    made: dict[str, Any] = {"booked_at": moment, "booked_on": local_date(moment, zone)}
    made |= {"patient": patient or IMAGINED, "moved": bool(instead_of), "replaces": instead_of}
    # Each is believed for an instant of its own, so that none counts as another's other booking.
    rows = [
        {**booking, **made, "appointment": IMAGINED - n, **_during(moment + n * TICK)}
        for n, booking in enumerate(bookings)
    ]
    history = replace(history, bookings=_with_rows(history.bookings, *rows))
    history = _as_moved(history, instead_of, made) if instead_of else history
    history = history if patient else _with_new_patient(history, moment)
    asked = [(row["appointment"], row["known_until"]) for row in rows]
    visits = history.awaited(
        pl.DataFrame(asked, {"appointment": pl.Int64, "moment": INSTANT}, orient="row")
    )
    features = compute_features(history, visits)
    scored = scorer.risks(features).hstack(compute_baselines(history, visits, features))
    common = {"scored_at": moment, "model": scorer.model, "drift": scorer.drift}
    return [
        Score(pk=row["appointment"], features=values, **figures, **common)
        for row, values, figures in zip(rows, features.to_dicts(), scored.to_dicts(), strict=True)
    ]


def _during(instant: datetime) -> dict[str, datetime]:
    return {"known_from": instant - TICK, "known_until": instant}


def _from_on(moment: datetime) -> dict[str, datetime]:
    return {"known_from": moment - TICK, "known_until": FOREVER}


def _as_moved(history: History, appointment: int, made: Mapping[str, Any]) -> History:
    move = {"appointment": appointment, "status": RESCHEDULED, **_from_on(made["booked_at"])}
    move |= {"changed_at": made["booked_at"], "changed_on": made["booked_on"]}
    move |= {"changed_by": ChangedBy.PATIENT.value}
    return replace(history, outcomes=_with_rows(history.outcomes, move))


def _with_new_patient(history: History, moment: datetime) -> History:
    patient = {"patient": IMAGINED, "has_own_id": True, **_from_on(moment)}
    return replace(history, patients=_with_rows(history.patients, patient))


def _with_rows(facts: pl.DataFrame, *rows: Mapping[str, Any]) -> pl.DataFrame:
    return pl.concat([facts, pl.DataFrame(rows, facts.schema)])
