"""Places each row's times on its clinic's clock."""

from datetime import timedelta

import polars as pl

from scheduling.clock import Ambiguous, Clocks
from scheduling.columns import DATE_OF
from scheduling.ingest.delivery import Reading
from scheduling.ingest.problems import flag
from scheduling.kinds import Kind

# From inside any clock change, this far is clear of it.
CLEAR_OF_CHANGE = {"before": timedelta(hours=-3), "after": timedelta(hours=3)}
UNPLACED = (
    " {} is skipped or repeated by a clock change in {}. Give it a UTC offset, or set "
    "clock_change to before or after: on the source, in the import profile or with --clock-change."
)


def localise(rows: pl.DataFrame, kind: Kind, reading: Reading) -> pl.DataFrame:
    """Needs each row's `zone`. Times with no offset are in the reading's zone, or else that one."""
    written_in = reading.timezone
    clinic = Clocks(rows["zone"].unique())
    writer = Clocks([written_in]) if written_in else clinic
    for name in kind.times:
        clock, has_time = pl.col(name), pl.col(f"{name}_has_time")
        # In a repeated hour, an update's time is known no worse than from a date alone.
        repeated: Ambiguous = "latest" if name == "updated_at" else "null"
        local = writer.instant(clock, repeated)
        if reading.clock_change:
            shift = CLEAR_OF_CHANGE[reading.clock_change]
            local = pl.coalesce(local, writer.instant(clock + shift) - shift)
        timed = pl.when(has_time).then(
            pl.when(f"{name}_is_utc").then(clock.dt.replace_time_zone("UTC")).otherwise(local)
        )
        rows = rows.with_columns(instant=timed)
        instant = pl.col("instant")
        cause = pl.format(
            name + UNPLACED,
            clock.dt.to_string("%Y-%m-%d %H:%M"),
            pl.lit(written_in) if written_in else pl.col("zone"),
        )
        if name in DATE_OF:
            day = pl.coalesce(clinic.wall_time(instant), clock).dt.date()
            placed = {DATE_OF[name]: day, name: instant}
        elif name == "arrived_at":
            placed = {name: instant}
        else:
            placed = {name: pl.coalesce(instant, clinic.day_end(clock.dt.date()))}
        if name == "updated_at":
            is_local = has_time & ~pl.col(f"{name}_is_utc")
            earliest = pl.when(is_local).then(writer.instant(clock, "earliest"))
            placed["updated_from"] = pl.coalesce(
                earliest, instant, clinic.day_start(clock.dt.date())
            )
        rows = rows.with_columns(problem=flag(has_time & instant.is_null(), cause), **placed)
    return rows.drop("instant", "^.*_(is_utc|has_time)$")
