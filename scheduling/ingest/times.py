"""Reads dates and times as people write them, and never guesses between day and month."""

import calendar
from datetime import date

import polars as pl

from scheduling.ingest.delivery import DateOrder, Refused

YEARS = (1880, 2199)
# Tried in this order, so the commonest come first. Each: format, has an offset, has a time.
ISO_FORMATS = (
    ("%Y-%m-%dT%H:%M:%S%.f%#z", True, True),
    ("%Y-%m-%d %H:%M:%S%.f", False, True),
    ("%Y-%m-%dT%H:%M:%S%.f", False, True),
    ("%Y-%m-%d", False, False),
)
MONTHS = {
    spelling: number
    for number, name in enumerate(map(str.lower, calendar.month_name[1:]), start=1)
    for spelling in (name, name[:3], name[:4])
}
SPELLED = r"""(?x)^
    (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?
    (?<first>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+
    (?<second>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/.,\s]+
    (?<third>[0-9]{1,4})
    (?:(?:[t:]|,?\s+(?:at\s+|-\s+)?)
        (?<hour>[0-9]{1,2})
        (?:[:.h](?<minute>[0-9]{2})(?:[:.](?<seconds>[0-9]{2}(?:[.,:][0-9]{1,9})?))?)?
        \s*(?:(?<half>[ap])\.?m\.?)?
        \s*(?<offset>z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)?
    )?$"""
COMPACT = r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:[t ]?([0-9]{2})([0-9]{2})([0-9]{2})?)?"
RUN_TOGETHER = r"^([0-9]{1,2})([a-z]{3})([0-9]{2})"
DAY_OR_MONTH_FIRST = r"^(?:[A-Za-z]+\.?,?\s+)?([0-9]{1,2})[-/.\s]+([0-9]{1,2})[-/.\s]+[0-9]{2}"


def parse_times(text: pl.Series, order: DateOrder, latest: date | None = None) -> pl.DataFrame:
    """Per value: `clock` (null if unreadable), whether that `is_utc`, and whether it `has_time`.

    A two-digit year is in this century, or the one before if that would be after `latest`.
    """
    values = text.drop_nulls().unique().to_frame("text").with_columns(iso="text")
    read, unread = _parse_iso(values)
    if not unread.is_empty():
        read += _parse_iso(_respell(unread, order, latest))[0]
    return text.to_frame("text").join(pl.concat(read), "text", "left", maintain_order="left")


def without_offsets(text: pl.Series) -> pl.Series:
    return text.str.replace(r"(:[0-9.]+)\s*(?:Z|[+-][0-9]{2}:?[0-9]{2})$", "$1")


def detect_date_order(
    rows: pl.DataFrame, columns: list[str], otherwise: DateOrder = "dmy"
) -> DateOrder:
    """Day first or month first, going by the dates that can be read in only one way."""
    is_numbered = pl.col("text").str.contains(DAY_OR_MONTH_FIRST)
    found = pl.concat(
        rows.select("line", text=pl.col(name).cast(pl.String)).filter(is_numbered)
        for name in columns
    ).unique("text", keep="first")
    first, second = (
        pl.col("text").str.extract(DAY_OR_MONTH_FIRST, group).cast(pl.Int8) for group in (1, 2)
    )

    def example(condition: pl.Expr) -> str | None:
        matches = found.filter(condition).sort("line")
        return "“{1}” on line {0}".format(*matches.row(0)) if len(matches) else None

    day_first = example(first.is_between(13, 31) & (second <= 12))
    month_first = example(second.is_between(13, 31) & (first <= 12))
    remedy = (
        "Choose the date order: in the import wizard, with --date-order dmy or mdy, "
        "or as date_order in the import profile or on the source."
    )
    if day_first and month_first:
        raise Refused(f"{day_first} has the day first, but {month_first} the month. {remedy}")
    if day_first or month_first:
        return "dmy" if day_first else "mdy"
    if either := example((first <= 12) & (second <= 12) & (first != second)):
        raise Refused(f"The date {either} could have the day or the month first. {remedy}")
    return otherwise  # Any such dates read the same both ways.


def _parse_iso(values: pl.DataFrame) -> tuple[list[pl.DataFrame], pl.DataFrame]:
    read = []
    for pattern, is_utc, has_time in ISO_FORMATS:
        clock = pl.col("iso").str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        values = values.with_columns(clock=clock.dt.replace_time_zone(None))
        understood = pl.col("clock").dt.year().is_between(*YEARS).fill_null(False)
        read.append(
            values.filter(understood).select("text", "clock", is_utc=is_utc, has_time=has_time)
        )
        values = values.filter(~understood)
        if values.is_empty():
            break
    return read, values


def _respell(values: pl.DataFrame, order: DateOrder, latest: date | None) -> pl.DataFrame:
    tidy = (
        pl.col("text")
        .str.to_lowercase()
        .str.replace(RUN_TOGETHER, "${1} ${2} ${3}")
        .str.replace(COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}")
        .str.replace(r" ::$|:$|:([z+-])", "${1}")
    )
    parts = values.select("text", tidy.str.extract_groups(SPELLED).alias("parts")).unnest("parts")
    time = pl.when(pl.col("hour").is_null()).then(pl.lit("")).otherwise(_iso_time())
    return parts.select("text", iso=_iso_date(order, latest) + time)


def _iso_date(order: DateOrder, latest: date | None) -> pl.Expr:
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")
    year_first = first.str.contains(r"^[0-9]{4}$")
    month_first = first.is_in(list(MONTHS)) | (
        ~year_first & ~second.is_in(list(MONTHS)) & (order == "mdy")
    )
    month = pl.when(month_first).then(first).otherwise(second)
    day = pl.when(year_first).then(third).when(month_first).then(second).otherwise(first)
    year = pl.when(year_first).then(first).otherwise(third)
    full_year = pl.when(year.str.len_bytes() == 2).then("20" + year).otherwise(year)
    number = full_year.cast(pl.Int32, strict=False)
    if latest:
        number -= 100 * ((year.str.len_bytes() == 2) & (number > latest.year)).cast(pl.Int32)
    month = month.replace({name: str(value) for name, value in MONTHS.items()})
    spelled = pl.format("{}-{}-{}", number, month.str.zfill(2), day.str.zfill(2))
    return pl.when(year_first | (order != "ymd")).then(spelled)


def _iso_time() -> pl.Expr:
    hour, half = pl.col("hour").cast(pl.Int32), pl.col("half")
    hour = (
        pl.when(half.is_null() & pl.col("minute").is_not_null())
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * (half == "p").cast(pl.Int32))
    )
    return pl.format(
        "T{}:{}:{}{}",
        hour.cast(pl.String).str.zfill(2),
        pl.col("minute").fill_null("00"),
        pl.col("seconds").str.replace("[,:]", ".").fill_null("00"),
        pl.col("offset").replace(["z", "utc", "gmt"], "+00:00").fill_null(""),
    )
