"""Lays out a replay of past days: what the clinic would gain, and who would wait for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _

from interventions.planning.past import past_visits, with_last_risk
from interventions.reports.counting import GROUPS, MEASURES, in_patient_groups
from interventions.reports.disclosure import is_publishable, publishable
from interventions.reports.figures import Visits
from interventions.reports.loading import load_patients
from interventions.reports.periods import Period
from risk.planning.replay import SESSION, Proposal, Result, is_high_risk, replay, replayable
from scheduling.models import Clinic

NOTHING, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"
# A group's high-risk share is hidden by the rule for its share `reached` of those `listed`.
SIZE = {name: MEASURES[name] for name in ("visits", "kept", "missed", "patient_bits")} | {
    "listed": pl.len(),
    "reached": pl.sum("is_high_risk"),
}


@dataclass(frozen=True)
class Cell:
    """One diary's figure, and how it differs from the diary as it was."""

    text: str
    change: str = ""


@dataclass(frozen=True)
class Waits:
    name: str | None
    visits: int
    high_risk_share: float | None
    minutes: list[Cell]


@dataclass(frozen=True)
class Comparison:
    sessions: int
    sessions_left_out: int
    # Each row's title, its cells, and whether it is the one to read first.
    gains: list[tuple[str, list[Cell], bool]]
    everyone: Waits
    tables: list[dict[str, Any]]


def compare(clinics: Sequence[Clinic], period: Period, proposal: Proposal) -> Comparison | None:
    """None if there are too few visits to show."""
    visits = with_last_risk(past_visits(clinics, period))
    # On a day that no night scored, no proposal could have been followed.
    visits = visits.filter(pl.col("risk").is_not_null().any().over("clinic", "day"))
    played = replayable(visits).with_columns(is_high_risk=is_high_risk(proposal))
    if played.is_empty() or not is_publishable(Visits(**played.select(**SIZE).row(0, named=True))):
        return None
    results = replay(played, proposal)
    for name, result in results.items():
        played = played.join(result.waits.rename({"wait": name}), "appointment", "left")
    played = in_patient_groups(played, load_patients(played)).with_columns(
        everyone=pl.lit(_("Everyone")),
        risk_group=pl.when("is_high_risk")
        .then(pl.lit(_("High risk")))
        .otherwise(pl.lit(_("Others"))),
    )
    diaries, sessions = list(results), played["session"].n_unique()
    tables = [
        {"title": title, **_table(played, name, diaries)}
        for name, title in {"risk_group": _("Risk"), **GROUPS}.items()
        if played[name].count()
    ]
    (everyone,) = _table(played, "everyone", diaries)["shown"]
    left_out = visits.n_unique(SESSION) - sessions
    return Comparison(sessions, left_out, _gains(list(results.values())), everyone, tables)


def _gains(results: list[Result]) -> list[tuple[str, list[Cell], bool]]:
    def plain(values: list[float | None], decimals: int = 0) -> list[Cell]:
        return [Cell(NOTHING), *(Cell(_number(value, decimals)) for value in values[1:])]

    def hours(minutes: list[float]) -> list[Cell]:
        return _against_first([each / 60 for each in minutes])

    return [
        (_("Extra bookings"), plain([each.extra_bookings for each in results]), False),
        (_("Visits gained"), plain([each.visits_gained for each in results]), True),
        (_("Their mean wait, minutes"), plain([each.extra_wait for each in results], 1), False),
        (_("Idle time, hours"), hours([each.idle for each in results]), False),
        (_("Work in gaps, hours"), hours([each.in_gaps for each in results]), False),
        (_("Overtime, hours"), hours([each.overtime for each in results]), False),
    ]


def _table(played: pl.DataFrame, by: str, diaries: list[str]) -> dict[str, Any]:
    groups = played.group_by(by).agg(pl.col(diaries).mean(), **SIZE)
    rows = groups.sort(by, nulls_last=True).rows_by_key(by, named=True, unique=True)
    sizes = {name: Visits(**{each: row[each] for each in SIZE}) for name, row in rows.items()}
    shown = []
    for group in publishable(sizes):
        minutes = _against_first([rows[group.name][diary] for diary in diaries])
        shown.append(Waits(group.name, group.figures.visits, group.figures.reached_share, minutes))
    return {"shown": shown, "hidden": len(sizes) - len(shown)}


def _against_first(values: list[float]) -> list[Cell]:
    """Rounded first, so that the figures on the page add up."""
    was, *others = (round(value, 1) for value in values)
    signs = [("+" if each > was else MINUS) * (each != was) for each in others]
    return [Cell(_number(was))] + [
        Cell(_number(each), sign and sign + _number(abs(each - was)))
        for each, sign in zip(others, signs, strict=True)
    ]


def _number(value: float | None, decimals: int = 1) -> str:
    return NOTHING if value is None else floatformat(value, f"{decimals}g")
