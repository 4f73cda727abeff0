"""Reads delimited text."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from scheduling.imports import limits
from scheduling.imports.contents import decode, marked_encoding
from scheduling.imports.sheets import (
    BETWEEN_CELLS,
    BLOCK_ROWS,
    TITLE_LINES,
    Resemblance,
    Sheet,
    as_headers,
    likeliest_header,
)
from scheduling.ingest import Refused

LONGEST_LINE = 2**20
SEPARATORS = ",;\t|"


def read_csv(content: bytes, encoding: str | None, resemblance: Resemblance) -> Sheet:
    breaks = max(content.count(b"\n"), content.count(b"\r"))
    limits.check_count(breaks, limits.MOST_ROWS, "rows")
    if not encoding or marked_encoding(content):
        encoding = decode(content)[1]
    file = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    lines = _text_lines(file)
    top = list(islice(lines, TITLE_LINES))
    skipped, separator = _find_header(top, resemblance)
    records = _records(chain(top[skipped:], lines), separator, skipped)
    return Sheet(as_headers(next(records)[1].split(BETWEEN_CELLS)), _blocks(records))


def _text_lines(file: io.TextIOWrapper) -> Iterator[str]:
    try:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), start=1):
            if len(line) == LONGEST_LINE:
                raise Refused(f"Line {number} is over {LONGEST_LINE:,} characters long.")
            if BETWEEN_CELLS in line:
                raise Refused(
                    f"Line {number} holds a NUL character, so this is not a CSV file, or is UTF-16 "
                    "with no byte-order mark. Save it as CSV UTF-8."
                )
            line.encode()  # UTF-7, for one, can spell half a character.
            yield line.lstrip("\ufeff")
    except UnicodeError:
        raise Refused(f"The file is not in {file.encoding}, as the profile says it is.") from None


def _find_header(top: list[str], resemblance: Resemblance) -> tuple[int, str]:
    """The number of title lines above the header, and the separator that it uses."""
    ways = [
        (number, each) for number, line in enumerate(top) if line.strip() for each in SEPARATORS
    ]
    if not ways:
        raise Refused("The file is empty.")
    return ways[likeliest_header([top[number].split(each) for number, each in ways], resemblance)]


def _records(lines: Iterable[str], separator: str, skipped: int) -> Iterator[tuple[int, str]]:
    # The csv module, unlike faster readers, survives a stray quote and knows its line number.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, BETWEEN_CELLS.join(cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise Refused(
            f"The row that starts on line {line} has a misplaced or unclosed quote, "
            f"or an endless cell ({error})."
        ) from None


def _blocks(records: Iterator[tuple[int, str]]) -> Iterator[pl.DataFrame]:
    while block := list(islice(records, BLOCK_ROWS)):
        yield pl.DataFrame(block, {"line": pl.Int64, "record": pl.String}, orient="row")
