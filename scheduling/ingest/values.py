"""Turns rows of text into typed values, noting what is wrong with each row that can't be read."""

from collections.abc import Mapping
from datetime import date
from functools import cache

import polars as pl

from scheduling.columns import EXTRA_PREFIX, LONGEST_TEXT, Column
from scheduling.ingest.delivery import Reading
from scheduling.ingest.problems import NOT_A_VISIT, flag
from scheduling.ingest.times import parse_times, without_offsets
from scheduling.kinds import KINDS, Kind
from scheduling.statuses import (
    MEANINGS,
    NOT_AN_APPOINTMENT,
    meaning_of,
    meanings_by_key,
    value_to_map,
)

# What databases and spreadsheets write for nothing. Case matters: Null and Nan are names.
NOTHING = ["", "NULL", "null", "\\N", "#N/A", "N/A", "n/a", "NaN", "nan", "NaT"]
# These too, wherever they can't be a name.
NOTHING_BUT_NAMES = [*NOTHING, "NA", "None", "none", "Null", "-", "unknown", "Unknown", "UNKNOWN"]
SENTINELS = [f"{number}{tail}" for number in (-1, -9, -99, -999, -9999) for tail in ("", ".0")]
# The NHS writes the first two for "not known" and "not valid". The rest are databases' blanks.
NO_DATE = [
    day + midnight
    for day in ("1800-01-01", "1801-01-01", "0000-00-00", "0001-01-01", "1/1/0001", "01/01/0001")
    for midnight in ("", " 00:00:00", " 00:00:00.000", "T00:00:00", " 12:00:00 AM")
]
BLANKS = {
    "text": NOTHING,
    "status": [""],
    **{kind: [*NOTHING_BUT_NAMES, *NO_DATE] for kind in ("time", "date")},
    "who": [*NOTHING_BUT_NAMES, "other", "Other", "OTHER"],
    "amount": [*NOTHING_BUT_NAMES, *SENTINELS],
    "decile": [*NOTHING_BUT_NAMES, *SENTINELS, "0", "0.0", "99", "99.0", "999", "999.0"],
}
FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}
WHO = {"patient": "patient"} | dict.fromkeys(
    ["clinic", "provider", "hospital", "practice"], "clinic"
)
TYPES = {column.name: column.kind for kind in KINDS.values() for column in kind.columns}
GROUPED_DIGITS = r"^[0-9]{1,3}((,[0-9]{3})+\.|([. ][0-9]{3})+,)[0-9]{1,2}$"
ROUNDED_BY_SPREADSHEET = r"^[0-9][.,][0-9]{1,5}E\+[0-9]+$"


def tidy(rows: pl.DataFrame, kind: Kind) -> pl.DataFrame:
    names = ["problem", *kind.names, *_extras(rows)]
    return rows.select("line", *(tidied(rows, name) for name in names))


def tidied(rows: pl.DataFrame, name: str) -> pl.Expr:
    """A column without padding or words for nothing. All null if the rows lack it."""
    if name not in rows.columns or not rows[name].count():
        return pl.lit(None, pl.String).alias(name)
    blanks = BLANKS.get(TYPES.get(name, "text"), NOTHING_BUT_NAMES)
    text = pl.col(name).cast(pl.String).str.strip_chars()
    # A Mac may save é as two characters. Looking is much quicker than mending.
    if TYPES.get(name) == "text" and rows[name].cast(pl.String).str.contains(r"[^\x00-\x7f]").any():
        text = text.str.normalize("NFC")
    return pl.when(~text.is_in(blanks)).then(text)


def parse_values(text: pl.DataFrame, kind: Kind, reading: Reading, today: date) -> pl.DataFrame:
    """A time becomes three columns: its clock reading, `<name>_is_utc` and `<name>_has_time`.

    In a row that is not `is_in_line`, any value may be in the wrong column. An `unknown_status`
    is no problem yet: the row is held if nothing else is wrong with it.
    """
    values: list[pl.Series | pl.Expr] = []
    problems: list[pl.Expr] = []
    for column in kind.columns:
        given = text[column.name]
        if given.count():
            parsed = _parse(column, given, reading, today)
        else:
            parsed = _shape_of(column).clear(len(given))
        values += parsed.get_columns()
        if column.kind == "status":
            is_other = pl.lit(parsed["status"] == NOT_AN_APPOINTMENT)
            problems.insert(0, flag(is_other, NOT_A_VISIT))
        if parsed[column.name].null_count() > given.null_count():
            unreadable = given.is_not_null() & parsed[column.name].is_null()
            if column.kind == "status":
                unreadable &= parsed["unknown_status"].is_null()
            problems.append(flag(pl.lit(unreadable), _complaint(column)))

    if extras := _extras(text):
        named = pl.col(extras).name.map(lambda name: name.removeprefix(EXTRA_PREFIX))
        values.append(pl.struct(named).struct.json_encode().alias("extras"))
        too_long = pl.any_horizontal(pl.col(extras).str.len_chars() > LONGEST_TEXT)
        problems.append(flag(too_long, f"An extra column is over {LONGEST_TEXT} characters."))
    else:
        values.append(pl.lit(None, pl.String).alias("extras"))

    values.append(text["problem"].is_null().alias("is_in_line"))
    for problem in problems:
        text = text.with_columns(problem=problem)
    rows = text.select("line", "problem", *values)
    if "status" not in kind.names:
        return rows
    return rows.with_columns(changed_by=pl.coalesce("changed_by", "status_by")).drop("status_by")


def _parse(column: Column, given: pl.Series, reading: Reading, today: date) -> pl.DataFrame:
    if column.kind in ("time", "date") or column.name == "deceased":
        return _dated(column, given, reading, today)
    return given.to_frame().select(_plain(column, given, reading.statuses))


@cache
def _shape_of(column: Column) -> pl.DataFrame:
    """Most columns of most deliveries are empty, and parsing nothing takes as long as one row."""
    return _parse(column, pl.Series(column.name, [], pl.String), Reading(), date.max)


def _extras(rows: pl.DataFrame) -> list[str]:
    return sorted(name for name in rows.columns if name.startswith(EXTRA_PREFIX))


def _plain(column: Column, given: pl.Series, statuses: Mapping[str, str]) -> list[pl.Expr]:
    text = pl.col(column.name)
    match column.kind:
        case "flag":
            return [_as_flag(text)]
        case "who":
            return [text.str.to_lowercase().replace_strict(WHO, default=None)]
        case "status":
            return _as_status(given, statuses)
        case "number" | "decile" | "amount":
            number = _as_number(text)
            whole = number.floor().cast(pl.Int64, strict=False)
            value = number if column.kind == "amount" else whole
            return [pl.when(number.is_between(0, column.most)).then(value).alias(column.name)]
    usable = _is_storable(text)
    if column.kind == "id":
        usable &= ~text.str.contains(ROUNDED_BY_SPREADSHEET)
    return [pl.when(usable).then(text)]


def _is_storable(text: pl.Expr) -> pl.Expr:
    return (text.str.len_chars() <= LONGEST_TEXT) & ~text.str.contains("\0", literal=True)


def _as_number(text: pl.Expr) -> pl.Expr:
    """1,250.75 and 1.250,75 are clear. 1,250 is not, and is not read."""
    text = (
        text.str.normalize("NFKC").str.replace(r"(?i)\s*min(ute)?s?$", "").str.strip_chars("$£€ ")
    )
    is_grouped = text.str.contains(GROUPED_DIGITS)
    text = pl.when(is_grouped).then(text.str.replace_all(r"[,. ]([0-9]{3})", "$1")).otherwise(text)
    return text.str.replace(r"^([0-9]+),([0-9]{1,2})$", "$1.$2").cast(pl.Float64, strict=False)


def _as_flag(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().replace_strict(FLAGS, default=None)


def _as_status(given: pl.Series, statuses: Mapping[str, str]) -> list[pl.Expr]:
    known = meanings_by_key(statuses)
    told = {text: meaning_of(text, known) for text in given.drop_nulls().unique()}
    meanings = {text: MEANINGS[meaning] for text, meaning in told.items() if meaning}
    to_map = {text: value_to_map(text, known) for text in told if text not in meanings}
    text = pl.col(given.name)
    unknown = text.replace_strict(to_map, default=None, return_dtype=pl.String)
    return [pl.when(_is_storable(text)).then(unknown).alias("unknown_status")] + [
        text.replace_strict(
            {k: v[part] for k, v in meanings.items()}, default=None, return_dtype=pl.String
        ).alias(name)
        for part, name in enumerate(["status", "status_by"])
    ]


def _dated(column: Column, text: pl.Series, reading: Reading, today: date) -> pl.DataFrame:
    name, clock = column.name, pl.col("clock")
    if reading.ignore_offsets or column.kind == "date":
        text = without_offsets(text)
    latest = None if column.kind == "time" else today
    times = parse_times(text, reading.date_order or "ymd", latest)
    if column.kind == "flag":
        died = pl.when(clock.is_not_null()).then(True)
        return times.select(pl.coalesce(_as_flag(pl.col("text")), died).alias(name))
    if column.kind == "date":
        return times.select(clock.dt.date().alias(name))
    return times.select(
        clock.alias(name),
        pl.col("is_utc").alias(f"{name}_is_utc"),
        (pl.col("has_time") & (name not in reading.dates_only)).alias(f"{name}_has_time"),
    )


def _complaint(column: Column) -> pl.Expr:
    text = pl.col(column.name)
    expected = {
        "time": "is not a date and time from 1880 to 2199. Write it like 2027-03-09 14:30",
        "date": "is not a date. Write it like 1980-03-09",
        "flag": "is neither yes nor no",
        **dict.fromkeys(["number", "amount"], f"is not a number from 0 to {column.most}"),
        "decile": "is not a decile from 1 to 10",
        "who": "is neither patient nor clinic",
    }.get(column.kind, f"is over {LONGEST_TEXT} characters, or is not text")
    reason = (
        pl.when(text.str.contains(ROUNDED_BY_SPREADSHEET) & (column.kind == "id"))
        .then(pl.lit("was rounded by a spreadsheet. Format the column as text and export it again"))
        .otherwise(pl.lit(expected))
    )
    shown = text.str.head(40).str.replace_all(r"\p{Cc}", " ")
    return pl.format(column.name + " “{}” {}.", shown, reason)
