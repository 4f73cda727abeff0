"""Local days and instants, for frames whose rows lie in different time zones."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

Ambiguous = Literal["earliest", "latest", "null"]
INSTANT = pl.Datetime("us", "UTC")
# Before, and after, any scoring moment.
ALWAYS = datetime(1900, 1, 1, tzinfo=UTC)
FOREVER = datetime(2900, 1, 1, tzinfo=UTC)


def first_instant(day: date, zone: str) -> datetime:
    return datetime.combine(day, time.min, ZoneInfo(zone)).astimezone(UTC)


def local_date(moment: datetime, zone: str) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


class Clocks:
    """Builds expressions that read each row's time zone from a column."""

    def __init__(self, zones: Iterable[str], column: str = "zone") -> None:
        self.zones = sorted(set(zones)) or ["UTC"]
        self.column = column

    def wall_time(self, instant: pl.Expr) -> pl.Expr:
        return self._by_zone(
            lambda zone: instant.dt.convert_time_zone(zone).dt.replace_time_zone(None)
        )

    def instant(self, wall_time: pl.Expr, repeated: Ambiguous = "null") -> pl.Expr:
        """Null where the clocks skipped that time."""
        return self._by_zone(
            lambda zone: wall_time.dt.replace_time_zone(
                zone, ambiguous=repeated, non_existent="null"
            ).dt.convert_time_zone("UTC")
        )

    def day_start(self, day: pl.Expr) -> pl.Expr:
        midnight = day.cast(pl.Datetime("us"))
        # Where the clocks skip midnight, the day starts at 01:00.
        return self._by_zone(
            lambda zone: pl.coalesce(
                (midnight + timedelta(hours=hours)).dt.replace_time_zone(
                    zone, ambiguous="earliest", non_existent="null"
                )
                for hours in (0, 1)
            ).dt.convert_time_zone("UTC")
        )

    def day_end(self, day: pl.Expr) -> pl.Expr:
        return self.day_start(day + timedelta(days=1)) - timedelta(microseconds=1)

    def iso_text(self, instant: pl.Expr) -> pl.Expr:
        return self._by_zone(
            lambda zone: instant.dt.convert_time_zone(zone).dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z")
        )

    def _by_zone(self, in_zone: Callable[[str], pl.Expr]) -> pl.Expr:
        first, *others = self.zones
        result = in_zone(first)
        for zone in others:
            result = pl.when(pl.col(self.column) == zone).then(in_zone(zone)).otherwise(result)
        return result
