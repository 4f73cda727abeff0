"""Which days' visits a night's list covers."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import polars as pl

from interventions.models import Team


@dataclass(frozen=True)
class Window:
    list_day: date
    first_day: date
    last_day: date


def window_for(team: Team, day: date) -> Window:
    """Closed days in between are covered too, so a visit booked on one falls in no gap."""
    calendar = team.working_days()
    list_day = calendar.on_or_after(day)
    first_day = calendar.shift(list_day, team.earliest_days - 1) + timedelta(days=1)
    return Window(list_day, first_day, calendar.shift(list_day, team.latest_days))


def team_horizons(visits: pl.DataFrame) -> pl.DataFrame:
    """The working days on which each `clinic`'s `day` is listed, so training can mirror them."""
    rows = []
    for team in Team.objects.with_clinics():
        calendar = team.working_days()
        after_midnight = timedelta(hours=team.run_time.hour, minutes=team.run_time.minute)
        theirs = visits.filter(pl.col("clinic").is_in([clinic.pk for clinic in team.clinics()]))
        rows += [
            (clinic, day, scored_on, after_midnight)
            for day, clinics in theirs.group_by("day").agg("clinic").iter_rows()
            for ahead in range(team.earliest_days, team.latest_days + 1)
            for scored_on in [calendar.shift(day, -ahead)]
            for clinic in clinics
        ]
    schema: dict[str, Any] = {
        "clinic": pl.Int64,
        "day": pl.Date,
        "scored_on": pl.Date,
        "after_midnight": pl.Duration("us"),
    }
    return pl.DataFrame(rows, schema, orient="row")
