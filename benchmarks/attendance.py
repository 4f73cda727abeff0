"""How often forecast intervals cover, given a backtest's risks and the database that it read.

python -m benchmarks.attendance risks.csv --from 2015-07-01 --to 2015-12-31
"""

import argparse
import os
from datetime import date, timedelta

import django
import polars as pl

from risk.planning.attendance import COVERAGE, LEVELS, PAST_DAYS, Level, TrackRecord
from scheduling.clock import FOREVER

# ruff: noqa: T201

# Where visits name no provider, each day's are dealt into lists of about this many.
LIST_SIZE = 20


def scored_visits(predictions: str, days_ahead: int) -> pl.DataFrame:
    from interventions.planning.past import past_visits
    from interventions.reports.periods import Period
    from scheduling import bulk
    from scheduling.models import Appointment, Clinic

    ids = bulk.read(Appointment.objects.all(), appointment="id", appointment_id="external_id")
    risks = pl.read_csv(predictions, schema={"appointment_id": pl.String, "risk": pl.Float64})
    visits = past_visits(list(Clinic.objects.all()), Period(date.min, FOREVER.date()))
    visits = visits.join(ids.join(risks, "appointment_id"), "appointment").sort("appointment_id")
    dealt = (pl.int_range(pl.len()) % (pl.len() // LIST_SIZE).clip(1)).over("clinic", "day")
    return visits.with_columns(days_ahead=days_ahead, provider=pl.coalesce("provider", dealt))


def day_by_day(visits: pl.DataFrame, days: list[date], level: Level, learns: bool) -> pl.DataFrame:
    """Each day's forecast, from the days that were over when it was made."""
    forecasts = []
    for day in days:
        due = visits.filter(day=day)
        today = day - timedelta(due["days_ahead"][0])
        past = visits.filter(pl.col("day").is_between(today - timedelta(PAST_DAYS), today, "left"))
        coin_flips = TrackRecord(spreads=dict.fromkeys(LEVELS, 0))
        forecasts.append((TrackRecord.of(past) if learns else coin_flips).forecast(due, level))
    return pl.concat(forecasts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predictions", help="From `backtest --predictions`.")
    parser.add_argument("--from", dest="first", type=date.fromisoformat, required=True)
    parser.add_argument("--to", dest="last", type=date.fromisoformat, required=True)
    parser.add_argument("--horizon-days", type=int, default=3, help="As given to `backtest`.")
    asked = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    django.setup()

    visits = scored_visits(asked.predictions, asked.horizon_days).with_columns(
        came=~pl.col("missed").fill_null(True)
    )
    days = sorted(day for day in visits["day"].unique() if asked.first <= day <= asked.last)
    came, low, high = pl.col("came"), pl.col("low"), pl.col("high")
    print(f"Stated coverage: {COVERAGE:.0%}")
    for level in LEVELS:
        for method, learns in {"Showup": True, "independent visits": False}.items():
            figures = day_by_day(visits, days, level, learns).select(
                covered=came.is_between(low, high).mean(),
                below=(came < low).mean(),
                above=(came > high).mean(),
                booked=pl.mean("booked"),
                width=(high - low).mean(),
                error=(came - pl.col("expected")).abs().mean(),
                forecasts=pl.len(),
            )
            said = (f"{name} {value:.4g}" for name, value in figures.row(0, named=True).items())
            print(f"By {level}, {method}: {', '.join(said)}")


if __name__ == "__main__":
    main()
