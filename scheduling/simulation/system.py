from datetime import date, datetime, time, timedelta

import holidays
import numpy as np
import polars as pl

from scheduling.clock import Clocks
from scheduling.columns import NAMES, TIMES
from scheduling.simulation import world
from scheduling.simulation.diary import book_visits, play_out, with_usual_provider
from scheduling.simulation.people import make_clinics, make_details, make_patients
from scheduling.working_days import OpeningDays

VISITS_PER_PATIENT = 5.7
VISITS_PER_CLINIC_PER_CALENDAR_DAY = 35
SHORTEST_HISTORY_DAYS, LONGEST_HISTORY_DAYS = 60, 3 * 365
DAYS_AHEAD = 42


def usual_clinics(appointments: int) -> int:
    return min(55, max(1, round(appointments**0.5 / 28)))


def simulate(
    appointments: int,
    clinics: int,
    seed: int,
    today: date,
    variety: float = 1,
    history_days: int | None = None,
) -> pl.DataFrame:
    """Exactly so many rows of standard CSV, as an export made when `today` began would hold."""
    rng = np.random.default_rng(seed)
    usual_days = appointments // (clinics * VISITS_PER_CLINIC_PER_CALENDAR_DAY)
    history_days = history_days or min(max(usual_days, SHORTEST_HISTORY_DAYS), LONGEST_HISTORY_DAYS)
    open_days = OpeningDays(range(1, 6), holidays.country_holidays(world.COUNTRY))
    around = (today + timedelta(days) for days in range(-history_days, DAYS_AHEAD))
    days = [day for day in around if day in open_days]
    now = datetime.combine(today, time.min)

    patients = make_patients(rng, int(appointments / VISITS_PER_PATIENT) + 1, today, history_days)
    # Too many, because some are not booked yet. The oldest are then dropped.
    count = int(appointments * (1 + DAYS_AHEAD / history_days)) + 100
    visits = book_visits(rng, count, make_clinics(rng, clinics, variety), patients, days)
    visits = visits.filter(pl.col("booked_at") < now).sort("start", "number").tail(appointments)
    visits = play_out(rng, visits.hstack(patients[visits["patient"]]), now)
    details = make_details(rng, patients, today)[visits["patient"]]
    return _as_standard_text(with_usual_provider(visits.hstack(details)))


def _as_standard_text(visits: pl.DataFrame) -> pl.DataFrame:
    def identifier(number: str) -> pl.Expr:
        return "A" + (pl.col(number) + 1).cast(pl.String).str.zfill(8)

    clocks = Clocks([world.ZONE])
    visits = visits.with_columns(
        *(
            clocks.iso_text(clocks.instant(pl.col(name)))
            for name in TIMES
            if name in visits.columns
        ),
        appointment_id=identifier("number"),
        rescheduled_from=identifier("replaces"),
    )
    return visits.select(pl.col(name).cast(pl.String) for name in NAMES if name in visits.columns)
