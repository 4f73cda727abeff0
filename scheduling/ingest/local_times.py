"""Places each row's times on its clinic's clock."""

import polars as pl

from scheduling.clock import Clocks
from scheduling.columns import DATE_OF, TIMES
from scheduling.ingest.problems import flag


def localise(rows: pl.DataFrame, written_in: str | None) -> pl.DataFrame:
    """Needs each row's clinic `zone`. Times with no offset are in `written_in`, else that zone."""
    clinic = Clocks(rows["zone"].unique())
    writer = Clocks([written_in]) if written_in else clinic
    for name in TIMES:
        clock, has_time = pl.col(name), pl.col(f"{name}_has_time")
        timed = pl.when(has_time).then(
            pl.when(f"{name}_is_utc")
            .then(clock.dt.replace_time_zone("UTC"))
            .otherwise(writer.instant(clock))
        )
        rows = rows.with_columns(instant=timed)
        instant = pl.col("instant")
        cause = pl.format(
            name + " {} is skipped or repeated by a clock change in {}. Give it a UTC offset.",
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
            placed["updated_from"] = pl.coalesce(instant, clinic.day_start(clock.dt.date()))
        rows = rows.with_columns(problem=flag(has_time & instant.is_null(), cause), **placed)
    return rows.drop("instant", "^.*_(is_utc|has_time)$")
