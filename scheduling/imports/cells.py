"""Makes one standard value from the cells that a file spreads it over."""

from datetime import date

import polars as pl

from scheduling.ingest.values import NOTHING_BUT_NAMES
from scheduling.spreadsheets import unguarded
from scheduling.statuses import THEN

MIDNIGHT = r"(?i)[ T]+(0?0:00(:00([.,]0+)?)?|12:00(:00)? ?AM)( ?(Z|[+-]00:?00))?$"
SERIAL = r"^([0-9]{5}(?:[.,][0-9]+)?)$"
SERIAL_ZERO = date(1899, 12, 30)
# Other systems count days from other years, so only a likely day is taken for Excel's.
SERIAL_YEARS = {"time": (1990, 2060), "date": (1900, 2060)}
DAY_SECONDS = 24 * 3600
# "1:00-1:30 PM" is not one, since its start could be either side of noon.
SPAN = (
    r"(?i)(?<start>(?:^|\s)[0-9]{1,2}:[0-9]{2})(?:"
    r"\s*(?:[-\u2013]|to)\s*(?<end>[0-9]{1,2}:[0-9]{2})"
    r"|(?<half>\s*[ap]m)\s*(?:[-\u2013]|to)\s*[0-9]{1,2}:[0-9]{2}\s*[ap]m)$"
)
BARE_TIME = r"(?i)^([0-9]{1,2}([:.h][0-9]{2}){0,2}\s*([ap]\.?m?\.?)?|[0-9]{3,4}|0?[.,][0-9]+)$"


def as_typed(cells: pl.Series, kind: str | None) -> pl.Series:
    """Without what programs put around a value, such as Excel's ="007", which keeps the zeros."""
    # Few files need any of this, and looking is much quicker than replacing.
    if cells.str.starts_with('="').any():
        cells = cells.str.replace(r'^="([^"]*)"$', "$1")
    if cells.str.starts_with("'").any():
        cells = pl.select(unguarded(pl.lit(cells))).to_series()
    cells = cells.str.strip_chars()
    # A data frame writes 42 as 42.0 if its column has a gap.
    if kind in ("id", "text") and cells.str.ends_with(".0").any():
        cells = cells.str.replace(r"^([0-9]+)\.0$", "$1")
    return cells


def without_serials(cells: pl.Series, kind: str) -> pl.Series:
    """A date cell that has lost its format shows as a count of days, such as 46455.6."""
    # Beside 150327, 40327 is the 4th of March without its leading zero.
    if not cells.str.contains(SERIAL).any() or cells.str.contains(r"^[0-9]{6}$").any():
        return cells
    moment = _from_days(pl.lit(cells).str.extract(SERIAL))
    likely = pl.when(moment.dt.year().is_between(*SERIAL_YEARS[kind])).then(moment)
    spelled = likely.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
    return pl.select(spelled.fill_null(cells)).to_series()


def without_ends(cells: pl.Series) -> pl.Series:
    """In 09:00-09:30 the second time would pass for an offset. Only an end is mostly the later."""
    if (spans := cells.filter(cells.str.contains(SPAN))).is_empty():
        return cells
    start, end = (pl.col(name).str.strip_chars().str.zfill(5) for name in ("start", "end"))
    parts = spans.str.extract_groups(SPAN).struct.unnest()
    are_ends = parts.select((end > start).fill_null(True).mean() > 0.5).item()
    return cells.str.replace(SPAN, "${start}${half}") if are_ends else cells


def joined(parts: list[pl.Expr], separator: str = " ") -> pl.Expr:
    if len(parts) == 1:
        return parts[0]
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)


def dated(parts: list[pl.Expr]) -> pl.Expr:
    """A date and time from one cell, or from a date and then a time of day."""
    if len(parts) == 1:
        return parts[0]
    if len(parts) > 2:
        return joined(list(map(_if_given, parts)))
    day, time = map(_if_given, parts)
    day, time = day.str.replace(MIDNIGHT, ""), time_of_day(time)
    # A date whose own time is another one becomes unreadable, rather than either being believed.
    is_enough = time.is_null() | (time_of_day(day) == time)
    return pl.when(is_enough).then(day).otherwise(day + " " + time)


def on_day_if_bare(day: pl.Expr, start: pl.Expr) -> pl.Expr:
    """Beside a column of dates, one called Start may hold only the time."""
    return pl.when(start.str.contains(BARE_TIME)).then(dated([day, start])).otherwise(start)


def in_half_of_day(start: pl.Expr, half: pl.Expr) -> pl.Expr:
    """Only a time that could be either takes it: beside 14:30, PM just names the session."""
    letter = half.str.extract(r"(?i)^\s*([ap])\.?m?\.?\s*$")
    could_be_either = start.str.contains(r"[ T](0?[1-9]|1[0-2])(:[0-9]{2}){1,2}$")
    # On a 24-hour clock, 12:15 AM is a morning session that runs on past noon.
    is_noon = start.str.contains(r"[ T]12:") & start.str.contains(r"[ T](1[3-9]|2[0-3]):").any()
    return pl.when(could_be_either & ~is_noon).then(start + " " + letter + "m").fill_null(start)


def time_of_day(text: pl.Expr) -> pl.Expr:
    """From 14:30, 1430, 0.604 of a day, or 14:30 on whatever day a database pads it with."""
    text = text.str.replace(r"(?i)([0-9] ?[ap])$", "${1}m")
    fraction = _from_days(text.str.extract(r"^(0?[.,][0-9]+)$")).dt.to_string("%H:%M:%S")
    digits = text.str.extract(r"^([0-9]{3,4}|[0-9]{6})$").str.zfill(4)
    military = digits.str.replace(r"^(..)(..)(..)?$", "${1}:${2}:${3}").str.strip_chars_end(":")
    return pl.coalesce(fraction, military, text.str.extract(r"([0-9]{1,2}:[0-9]{2}.*)$"), text)


def with_reasons(status: pl.Expr, reasons: list[pl.Expr]) -> pl.Expr:
    return pl.when(status.is_not_null()).then(joined([status, *map(_if_given, reasons)], THEN))


def names_in(full_name: pl.Expr) -> dict[str, pl.Expr]:
    """Only a comma shows where a family name ends. Without one, the name stays whole."""
    parts = full_name.str.splitn(",", 2).struct
    names = {"family_name": parts.field("field_0"), "given_name": parts.field("field_1")}
    return {name: part.str.strip_chars() for name, part in names.items()}


def _if_given(text: pl.Expr) -> pl.Expr:
    return pl.when(~text.is_in(NOTHING_BUT_NAMES)).then(text)


def _from_days(text: pl.Expr) -> pl.Expr:
    seconds = text.str.replace(",", ".", literal=True).cast(pl.Float64) * DAY_SECONDS
    # With five decimals or fewer, a day is not cut as fine as seconds.
    step = pl.when(text.str.contains(r"[.,][0-9]{6}")).then(1).otherwise(60)
    whole = ((seconds / step).round() * step).cast(pl.Int64)
    return pl.lit(SERIAL_ZERO).cast(pl.Datetime("us")) + pl.duration(seconds=whole)
