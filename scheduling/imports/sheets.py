"""What every format is read into: a header, and records of text with the line of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from scheduling.imports import limits

TITLE_LINES = 30
BLOCK_ROWS = 50_000
# No text file holds this, so it can stand between cells.
BETWEEN_CELLS = "\0"
# How many of a row's cells are headers that we expect.
Resemblance = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Sheet:
    headers: list[str]
    # Each has a `line` and a `record`. They are read as they are asked for, and only once.
    blocks: Iterator[pl.DataFrame]
    name: str = ""


def as_headers(cells: Sequence[str]) -> list[str]:
    headers = [cell.replace(BETWEEN_CELLS, "").strip() for cell in cells]
    while headers and not headers[-1]:
        headers.pop()
    limits.check_count(len(headers), limits.MOST_COLUMNS, "columns")
    return headers


def likeliest_header(rows: Sequence[Sequence[str]], resemblance: Resemblance) -> int:
    """Where no header is familiar, it is the first of the rows with the most words."""

    def score(at: int) -> tuple[int, int]:
        cells = rows[at][: limits.MOST_COLUMNS + 1]
        return resemblance(cells), sum(any(map(str.isalpha, cell)) for cell in cells)

    return max(range(len(rows)), key=score)


def as_records(cells: pl.DataFrame, first_line: int) -> pl.DataFrame:
    text = pl.all().str.replace_all(BETWEEN_CELLS, "", literal=True).fill_null("")
    return cells.select(
        line=pl.int_range(pl.len()) + first_line,
        record=pl.concat_str(text, separator=BETWEEN_CELLS),
    )
