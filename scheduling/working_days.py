from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

LONGEST_CLOSURE_DAYS = 730


class NeverOpen(Exception):
    pass


@dataclass(frozen=True)
class OpeningDays:
    """When one clinic is open."""

    weekdays: Container[int]
    holidays: Container[date] = ()
    closures: Sequence[tuple[date, date]] = ()

    def __contains__(self, day: date) -> bool:
        return (
            day.isoweekday() in self.weekdays
            and day not in self.holidays
            and not any(first <= day <= last for first, last in self.closures)
        )


@dataclass(frozen=True)
class WorkingDays:
    """The days on which any of some clinics is open."""

    clinics: Sequence[OpeningDays]

    def on_or_after(self, day: date) -> date:
        return self.shift(day - timedelta(days=1), 1)

    def shift(self, day: date, working_days: int) -> date:
        """The nth working day after `day`, or before it if n is negative."""
        if not working_days:
            return day
        step = timedelta(days=1 if working_days > 0 else -1)
        return next(islice(self._walk(day, step), abs(working_days) - 1, None))

    def _walk(self, day: date, step: timedelta) -> Iterator[date]:
        closed_for = 0
        while closed_for < LONGEST_CLOSURE_DAYS:
            day += step
            closed_for += 1
            if any(day in clinic for clinic in self.clinics):
                closed_for = 0
                yield day
        raise NeverOpen("No clinic has a working day within two years.")
