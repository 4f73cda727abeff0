"""Reads a file of any format into rows of text under the standard column names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from scheduling.imports import limits
from scheduling.imports.contents import read_bytes
from scheduling.imports.csv_files import read_csv
from scheduling.imports.layout import Layout, Shape, match_headers, resemblance
from scheduling.imports.parquet_files import read_parquet
from scheduling.imports.profiles import Profile
from scheduling.imports.sheets import BETWEEN_CELLS, Sheet
from scheduling.imports.workbooks import read_workbook
from scheduling.ingest import Refused
from scheduling.quoting import excerpt
from scheduling.read_ahead import read_ahead

# What SQL tools and reports put around the rows: a rule, a count, totals.
DECORATION = (
    r"(?i)^---[-\x00 ]*$|^\(?[0-9]+ rows?(\(s\))?( affected| selected)?[.)]$"
    r"|^\x00*(grand |sub)?totals?:?[0-9.,\x00 ]*$"
)
NO_ROWS = "The file has a header but no rows."


@dataclass(frozen=True)
class Table:
    # Apart from the `line`, text as categories.
    rows: pl.DataFrame
    layout: Layout


def read_table(file: Path | bytes, profile: Profile, shape: Shape) -> Table:
    sheets = open_sheets(file, profile, shape)
    first, *others = fitting_sheets(sheets, profile, shape)
    if others:
        names = ", ".join(f"“{sheet.name}”" for sheet in (first, *others))
        raise Refused(
            f"More than one sheet could be meant: {names}. "
            "Name one with --sheet, or as sheet in the import profile."
        )
    layout = match_headers(first.headers, profile, shape)
    # A patient's details come again with each visit, so each text is kept once, in half the memory.
    texts = pl.exclude("line").cast(pl.Categorical(pl.Categories.random()))
    blocks = [as_rows(block, layout).with_columns(texts) for block in read_ahead(records_of(first))]
    if not any(map(len, blocks)):
        raise Refused(NO_ROWS)
    return Table(pl.concat(blocks), layout)


def open_sheets(file: Path | bytes, profile: Profile, shape: Shape) -> list[Sheet]:
    """The format is told by the content, whatever the file is called."""
    most = limits.LARGEST_FILE_BYTES
    content = read_bytes(file, most, f"{most >> 20:,} MB once unpacked")
    familiar = partial(resemblance, profile=profile, shape=shape)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("The workbook has a password or is an old .xls. Save it as a plain .xlsx.")
    if content.startswith(b"PK\x03\x04"):
        sheets = read_workbook(content, familiar)
    elif content.startswith(b"PAR1"):
        sheets = [read_parquet(content)]
    else:
        sheets = [read_csv(content, profile.encoding, familiar)] if content else []
    if not (sheets := [sheet for sheet in sheets if sheet.headers]):
        raise Refused("The file is empty.")
    return sheets


def fitting_sheets(sheets: list[Sheet], profile: Profile, shape: Shape) -> list[Sheet]:
    """The one that is named, else those with the columns needed, else the nearest."""
    if profile.sheet and sheets[0].name:
        wanted = profile.sheet.strip().casefold()
        if named := [sheet for sheet in sheets if sheet.name.strip().casefold() == wanted]:
            return named[:1]
        names = ", ".join(sheet.name for sheet in sheets)
        raise Refused(
            f"The workbook has no sheet named {excerpt(profile.sheet)}. Its sheets are: {names}."
        )
    fitting = []
    for sheet in sheets:
        with suppress(Refused):
            match_headers(sheet.headers, profile, shape)
            fitting.append(sheet)
    return fitting or [max(sheets, key=lambda sheet: resemblance(sheet.headers, profile, shape))]


def records_of(sheet: Sheet) -> Iterator[pl.DataFrame]:
    """Without blank rows, or the header again where two files were joined."""
    filled = _filled(pl.col("record"))
    is_data = ~filled.is_in(["", BETWEEN_CELLS.join(sheet.headers)]) & ~filled.str.contains(
        DECORATION
    )
    return (block.filter(is_data) for block in sheet.blocks)


def as_rows(records: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    record, cells = pl.col("record"), pl.col("cells")
    expected, needed = len(layout.headers), max(map(max, layout.positions.values())) + 1
    found = _filled(record).str.count_matches(BETWEEN_CELLS, literal=True) + 1
    problem = pl.when((found > expected) | (cells.list.len() < needed)).then(
        pl.format(f"The row has {{}} cells, but the header has {expected}.", cells.list.len())
    )
    split = records.with_columns(cells=record.str.split(BETWEEN_CELLS))
    return layout.columns(split.with_columns(problem=problem))


def _filled(record: pl.Expr) -> pl.Expr:
    return record.str.strip_chars_end("\0 \t\x1a\xa0")
