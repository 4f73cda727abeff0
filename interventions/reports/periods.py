"""Reports cover whole months, and stop at the last day that is over."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

DAY = timedelta(days=1)


def add_months(day: date, months: int) -> date:
    """The first day of the month that is so many after `day`'s."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def month_end(day: date) -> date:
    return add_months(day, 1) - DAY


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def between(cls, first_month: date, last_month: date, today: date) -> Self:
        return cls(first_month.replace(day=1), min(month_end(last_month), today - DAY))

    @property
    def days(self) -> int:
        """Zero for a month on its first day."""
        return (self.last - self.first).days + 1

    @property
    def months(self) -> list[date]:
        count = (self.last.year - self.first.year) * 12 + self.last.month - self.first.month + 1
        return [add_months(self.first, number) for number in range(count)]

    @property
    def is_finished(self) -> bool:
        return self.last >= self.first and self.last == month_end(self.last)


def year_before(day: date) -> Period:
    """The whole of the same month, a year earlier."""
    first = add_months(day, -12)
    return Period(first, month_end(first))
