"""When a pilot enrols, from which days' visits, and for how many calls."""

from dataclasses import dataclass
from datetime import date, timedelta

from interventions.models import Pilot, Team
from interventions.queues import Queue
from interventions.windows import Window

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Intake:
    # The round's own day, which a late round keeps, so that no day's visits fall in a gap.
    day: date
    first_day: date
    last_day: date
    calls: int


def intake_for(pilot: Pilot, team: Team, window: Window) -> Intake:
    """The round that the window's list belongs to, with the calls that are left in it."""
    today = window.list_day
    if pilot.weekday is None:
        day, next_round = today, today + DAY
    else:
        day = today - DAY * ((today.weekday() - pilot.weekday) % 7)
        next_round = day + 7 * DAY
    calls = outreach_calls(team, today, next_round)
    if pilot.earliest_days is None or pilot.latest_days is None:
        return Intake(day, window.first_day, window.last_day, calls)
    first_day = max(day + DAY * pilot.earliest_days, window.first_day)
    return Intake(day, first_day, day + DAY * pilot.latest_days, calls)


def outreach_calls(team: Team, first: date, until: date) -> int:
    calendar, days = team.working_days(), (first + DAY * n for n in range((until - first).days))
    open_days = (day for day in days if calendar.on_or_after(day) == day)
    return sum(team.capacity_on(day)[Queue.OUTREACH] for day in open_days)


def pool_for(calls: int, one_control_in: int) -> int:
    """How many to enrol for that many to be called. With equal arms, twice as many."""
    return max(0, calls) * one_control_in // (one_control_in - 1)
