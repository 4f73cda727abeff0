"""Daily weather from a CSV file."""

from datetime import timedelta
from pathlib import Path

import polars as pl
from django.utils import timezone

from risk.features.weather import MEASURES
from risk.weather.storing import RANGES
from scheduling import bulk
from scheduling.clock import Clocks
from scheduling.imports.cells import without_serials
from scheduling.imports.layout import Shape
from scheduling.imports.profiles import Profile
from scheduling.imports.tables import read_table
from scheduling.ingest import Refused
from scheduling.ingest.delivery import DateOrder
from scheduling.ingest.times import detect_date_order, parse_times, without_offsets
from scheduling.ingest.values import NOTHING_BUT_NAMES
from scheduling.models import Clinic

DATES = ["date", "forecast_on"]
SHAPE = Shape([*DATES, "clinic", *MEASURES], required=["date"])


def read_forecasts(
    file: Path | bytes, days_ahead: int | None, order: DateOrder | None
) -> pl.DataFrame:
    """A row with no clinic is for every clinic. Any unreadable row refuses the file."""
    text = read_table(file, Profile(), SHAPE).rows.with_columns(pl.exclude("line").cast(pl.String))
    if not set(MEASURES) & set(text.columns):
        raise Refused(f"The file needs at least one of these columns: {', '.join(MEASURES)}.")
    text = text.with_columns(
        pl.col(name).replace(NOTHING_BUT_NAMES, None)
        if name in text
        else pl.lit(None, pl.String).alias(name)
        for name in SHAPE.names
    )
    _refuse_if(text, pl.col("problem").is_not_null(), pl.col("problem"))
    _refuse_if(text, pl.col("date").is_null(), pl.lit("The date is missing."))
    rows = _at_clinics(_typed(text, order or detect_date_order(text, DATES)))

    clocks, now = Clocks(rows["zone"].unique()), timezone.now()
    issued = pl.col("forecast_on")
    if days_ahead:
        # A forecast counts from the end of its day, so this one is there when that day begins.
        issued = issued.fill_null(pl.col("day") - timedelta(days_ahead + 1))
    _refuse_if(
        rows,
        issued.is_null() & (clocks.day_end(pl.col("day")) < now),
        pl.lit(
            "The day is past, and the file does not say when it was forecast. Add a forecast_on "
            "column, or pass --days-ahead to treat what happened as if it had been forecast."
        ),
    )
    return rows.with_columns(known_from=pl.min_horizontal(clocks.day_end(issued), now))


def _typed(text: pl.DataFrame, order: DateOrder) -> pl.DataFrame:
    # The day is the one written, which in UTC could be another.
    days = {name: without_serials(without_offsets(text[name]), "time") for name in DATES}
    values = {name: parse_times(day, order)["clock"].dt.date() for name, day in days.items()}
    for name, bounds in RANGES.items():
        number = text[name].str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
        number = number.cast(pl.Float64, strict=False)
        values[name] = number.set(~number.is_between(*bounds).fill_null(False), None)
    for name, value in values.items():
        expected = "a number from {} to {}".format(*RANGES[name]) if name in RANGES else "a date"
        cause = pl.format(f"{name} “{{}}” is not {expected}.", pl.col(name).str.head(40))
        _refuse_if(text, pl.col(name).is_not_null() & value.is_null(), cause)
    return text.with_columns(**values).rename({"date": "day"})


def _at_clinics(rows: pl.DataFrame) -> pl.DataFrame:
    clinics = bulk.read(Clinic.objects.all(), "name", clinic_id="id", zone="timezone")
    if clinics.is_empty():
        raise Refused("There are no clinics yet. Import appointments first.")
    clinics = clinics.with_columns(key=pl.col("name").str.to_lowercase())
    rows = rows.with_columns(key=pl.col("clinic").str.to_lowercase())
    unknown = ~pl.col("key").is_in(clinics["key"].implode())
    _refuse_if(
        rows, unknown, pl.format("There is no clinic named “{}”.", pl.col("clinic").str.head(40))
    )
    everywhere = rows.filter(pl.col("key").is_null()).join(clinics.drop("key"), how="cross")
    return pl.concat([rows.join(clinics, "key"), everywhere], how="diagonal").sort("line")


def _refuse_if(rows: pl.DataFrame, is_bad: pl.Expr, cause: pl.Expr) -> None:
    if len(bad := rows.with_columns(cause=cause).filter(is_bad).sort("line")):
        raise Refused(f"Line {bad['line'][0]}: {bad['cause'][0]}")
