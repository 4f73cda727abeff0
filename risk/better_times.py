"""Ranks the times on offer by one patient's chance of attending. None is ever left out."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from risk.what_if import score_bookings
from scheduling.clock import ALWAYS
from scheduling.models import Appointment

# In points. Less is within what the monitoring allows the risks to be out by.
MATTERS_FROM = 3
# What stays the same when a visit is moved, unless the slot says otherwise.
CARRIED = ("duration_minutes", "first_visit", "video", "age", "copay", "distance_km")


@dataclass(frozen=True)
class Time:
    slot: Mapping[str, Any]
    chance: float
    # By chance, 1 being the best. Those too near the soonest's to matter go in order of time.
    rank: int
    is_soonest: bool
    # Than the soonest.
    is_clearly_better: bool


@dataclass(frozen=True)
class Ranking:
    # Soonest first.
    times: list[Time]
    differences_matter: bool


def rank_times(
    booking: Mapping[str, Any],
    slots: Sequence[Mapping[str, Any]],
    moment: datetime,
    instead_of: Appointment | None = None,
) -> Ranking:
    """The booking has a `clinic` and a `patient`, and each slot a `day` and a `start`."""
    if not slots:
        return Ranking([], differences_matter=False)
    slots = sorted(slots, key=lambda slot: (slot["day"], slot["start"] or ALWAYS))
    common = {"start": None, **_carried(instead_of), **_given(booking)}
    bookings = [{"patient": None, **common, **_given(slot)} for slot in slots]
    scores = score_bookings(bookings, moment, instead_of.pk if instead_of else None)
    return ranked(slots, [1 - score.risk for score in scores])


def ranked(slots: Sequence[Mapping[str, Any]], chances: Sequence[float]) -> Ranking:
    """Takes them soonest first. A time outranks the soonest only by being clearly better."""
    # In whole points, as they are shown, so that the verdict agrees with the figures beside it.
    points = [round(100 * chance) for chance in chances]
    gains = [each - points[0] for each in points]
    order = sorted(range(len(slots)), key=lambda n: -gains[n] * (abs(gains[n]) >= MATTERS_FROM))
    ranks = {n: rank for rank, n in enumerate(order, 1)}
    times = [
        Time(slot, chances[n], ranks[n], n == 0, gains[n] >= MATTERS_FROM)
        for n, slot in enumerate(slots)
    ]
    return Ranking(times, differences_matter=max(map(abs, gains)) >= MATTERS_FROM)


def _carried(visit: Appointment | None) -> dict[str, Any]:
    if not visit:
        return {}
    carried = {name: getattr(visit, name) for name in CARRIED}
    carried["visit_type"] = visit.visit_type.code if visit.visit_type else None
    return carried | {"extras": json.dumps(visit.extras) if visit.extras else None}


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, "")}
