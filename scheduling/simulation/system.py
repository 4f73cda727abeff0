from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import holidays
import numpy as np
import polars as pl

from scheduling.clock import Clocks
from scheduling.columns import NAMES, TIMES
from scheduling.simulation import world
from scheduling.simulation.calls import after_calls, with_responses
from scheduling.simulation.diary import (
    as_shown_at,
    book_visits,
    play_out,
    risk_at,
    with_usual_provider,
)
from scheduling.simulation.people import make_clinics, make_details, make_patients
from scheduling.working_days import OpeningDays

VISITS_PER_PATIENT = 5.7
VISITS_PER_CLINIC_PER_CALENDAR_DAY = 35
SHORTEST_HISTORY_DAYS, LONGEST_HISTORY_DAYS = 60, 3 * 365
DAYS_AHEAD = 42


@dataclass(frozen=True)
class System:
    """A made-up health system that knows how each visit turns out, with a call and without."""

    visits: pl.DataFrame

    @property
    def truth(self) -> pl.DataFrame:
        """What no source could tell. Calls that are made leave it as it is.

        `risk` and `would_miss` are without a call. Those `_if_called` allow for not getting
        through, and take it that a patient who cancels on the phone has given enough notice.
        A visit that `is_called_off` in good time is so either way, and is no miss.
        """
        return self.visits.select(
            *("appointment_id", "patient_id", "day", "picks_up", "fate_if_called"),
            *("risk", "risk_if_called", "would_miss", "would_miss_if_called"),
            is_called_off=pl.col("called_off").is_not_null(),
        )

    def risks_at(self, asked: pl.DataFrame) -> pl.Series:
        """For each `appointment_id` and `moment`, the risk that a model could at best give."""
        now = pl.col("moment").dt.convert_time_zone(world.ZONE).dt.replace_time_zone(None)
        visits = asked.select("appointment_id", "moment").join(
            self.visits, "appointment_id", "left", maintain_order="left"
        )
        return visits.select(risk_at(now)).to_series()

    def called(self, calls: Mapping[str, datetime]) -> Self:
        """The system after staff have tried, at these moments, to call about these visits."""
        times = {visit: _on_local_clock(moment) for visit, moment in calls.items()}
        called_at = pl.col("appointment_id").replace_strict(
            times, default=None, return_dtype=pl.Datetime("us")
        )
        visits = after_calls(self.visits.with_columns(called_at=called_at), pl.col("called_at"))
        return replace(self, visits=visits.drop("called_at"))

    def export(self, moment: datetime, since: datetime | None = None) -> pl.DataFrame:
        """Rows of standard CSV as of the moment: all, or those with news `since` an earlier one."""
        visits, now = self.visits, _on_local_clock(moment)
        if since:
            news = pl.col("booked_at"), pl.col("confirmed_at"), pl.coalesce("changed_at", "start")
            is_new = (each.is_between(_on_local_clock(since), now) for each in news)
            visits = visits.filter(pl.any_horizontal(is_new))
        return _as_standard_text(as_shown_at(visits, now))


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
    system = make_system(appointments, clinics, seed, today, variety, history_days)
    return system.export(datetime.combine(today, time.min, ZoneInfo(world.ZONE)))


def make_system(
    appointments: int,
    clinics: int,
    seed: int,
    today: date,
    variety: float = 1,
    history_days: int | None = None,
    visits_per_patient: float = VISITS_PER_PATIENT,
) -> System:
    """With the visits that were booked when `today` began. It can export any earlier moment."""
    rng = np.random.default_rng(seed)
    usual_days = appointments // (clinics * VISITS_PER_CLINIC_PER_CALENDAR_DAY)
    history_days = history_days or min(max(usual_days, SHORTEST_HISTORY_DAYS), LONGEST_HISTORY_DAYS)
    open_days = OpeningDays(range(1, 6), holidays.country_holidays(world.COUNTRY))
    around = (today + timedelta(days) for days in range(-history_days, DAYS_AHEAD))
    days = [day for day in around if day in open_days]
    now = datetime.combine(today, time.min)

    patients = make_patients(rng, int(appointments / visits_per_patient) + 1, today, history_days)
    # Too many, because some are not booked yet. The oldest are then dropped.
    count = int(appointments * (1 + DAYS_AHEAD / history_days)) + 100
    visits = book_visits(rng, count, make_clinics(rng, clinics, variety), patients, days)
    visits = visits.filter(pl.col("booked_at") < now).sort("start", "number").tail(appointments)
    visits = play_out(rng, visits.hstack(patients[visits["patient"]]))
    details = make_details(rng, patients, today)[visits["patient"]]
    visits = with_responses(rng, with_usual_provider(visits.hstack(details)), len(patients))
    return System(
        visits.with_columns(
            appointment_id=_identifier("number"), rescheduled_from=_identifier("replaces")
        )
    )


def _identifier(number: str) -> pl.Expr:
    return "A" + (pl.col(number) + 1).cast(pl.String).str.zfill(8)


def _on_local_clock(moment: datetime) -> datetime:
    return moment.astimezone(ZoneInfo(world.ZONE)).replace(tzinfo=None)


def _as_standard_text(visits: pl.DataFrame) -> pl.DataFrame:
    clocks = Clocks([world.ZONE])
    visits = visits.with_columns(
        clocks.iso_text(clocks.instant(pl.col(name))) for name in TIMES if name in visits.columns
    )
    return visits.select(pl.col(name).cast(pl.String) for name in NAMES if name in visits.columns)
