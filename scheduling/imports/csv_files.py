"""Reads a delimited file into rows of text, each with the line it came from."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import polars as pl
from bs4 import UnicodeDammit

from scheduling.imports.layout import APPOINTMENTS, Layout, Shape, match_headers, resemblance
from scheduling.imports.profiles import Profile
from scheduling.ingest import Refused

LARGEST_FILE_BYTES = 2 * 2**30
LONGEST_HEADER = 100_000
ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")
SEPARATORS = ",;\t|"
TITLE_LINES = 30
BLOCK_ROWS = 50_000
# No text file holds this, so it can stand between cells.
BETWEEN_CELLS = "\0"


@dataclass(frozen=True)
class Table:
    rows: pl.DataFrame
    ignored_columns: list[str]


def read_table(file: Path | bytes, profile: Profile, shape: Shape = APPOINTMENTS) -> Table:
    content = _read_bytes(file)
    encoding = _encoding(content, profile)
    lines = _text_lines(io.TextIOWrapper(io.BytesIO(content), encoding, newline=""))
    top = list(islice(lines, TITLE_LINES))
    skipped, separator = _find_header(top, profile, shape)
    records = _records(chain(top[skipped:], lines), separator, skipped)
    layout = match_headers(next(records)[1].split(BETWEEN_CELLS), profile, shape)

    blocks = []
    while block := list(islice(records, BLOCK_ROWS)):
        blocks.append(_as_rows(block, layout))
    if not any(map(len, blocks)):
        raise Refused("The file has a header but no rows.")
    return Table(pl.concat(blocks), layout.ignored)


def _read_bytes(given: Path | bytes) -> bytes:
    content = io.BytesIO()
    try:
        size = given.stat().st_size if isinstance(given, Path) else len(given)
        raw = io.FileIO(given) if isinstance(given, Path) else io.BytesIO(given)
        with io.BufferedReader(raw) as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            while size <= LARGEST_FILE_BYTES and (piece := stream.read(2**24)):
                content.write(piece)
                size = max(size, content.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Refused("The gzip file is damaged or cut short.") from None
    except OSError as error:
        raise Refused(f"{given!s} can't be read: {error.strerror}.") from None
    if size > LARGEST_FILE_BYTES:
        raise Refused(f"The file is over {LARGEST_FILE_BYTES >> 30} GB of text. Send it in parts.")
    return content.getvalue()


def _encoding(content: bytes, profile: Profile) -> str:
    if not content:
        raise Refused("The file is empty.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refused("The file is a workbook or a zip archive. Save the sheet as CSV.")
    if profile.encoding:
        return profile.encoding
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    if decoded.original_encoding in ENCODINGS and not decoded.contains_replacement_characters:
        return decoded.original_encoding
    raise Refused("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")


def _text_lines(file: io.TextIOWrapper) -> Iterator[str]:
    try:
        for number, line in enumerate(file, start=1):
            if BETWEEN_CELLS in line:
                raise Refused(f"Line {number} holds a NUL character, so this is not a CSV file.")
            yield line.lstrip("\ufeff")
    except UnicodeError:
        raise Refused(f"The file is not in {file.encoding}, as the profile says it is.") from None


def _find_header(top: list[str], profile: Profile, shape: Shape) -> tuple[int, str]:
    """The number of title lines above the header, and the separator that it uses."""

    def score(candidate: tuple[int, str]) -> tuple[int, int]:
        number, separator = candidate
        cells = top[number][:LONGEST_HEADER].split(separator)
        return resemblance(cells, profile, shape), len(cells)

    filled = [number for number, line in enumerate(top) if line.strip()]
    if not filled:
        raise Refused("The file is empty.")
    best = max(((number, each) for number in filled for each in SEPARATORS), key=score)
    return best if score(best)[0] else max(((filled[0], each) for each in SEPARATORS), key=score)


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


def _as_rows(block: list[tuple[int, str]], layout: Layout) -> pl.DataFrame:
    records = pl.DataFrame(block, {"line": pl.Int64, "record": pl.String}, orient="row")
    record, cells = pl.col("record"), pl.col("cells")
    expected, needed = len(layout.headers), max(map(max, layout.positions.values())) + 1
    filled = record.str.strip_chars_end("\0 \t\x1a")
    found = filled.str.count_matches(BETWEEN_CELLS, literal=True) + 1
    problem = pl.when((found > expected) | (cells.list.len() < needed)).then(
        pl.format(f"The row has {{}} cells, but the header has {expected}.", cells.list.len())
    )
    return (
        records.filter(filled != "", filled != BETWEEN_CELLS.join(layout.headers))
        .with_columns(cells=record.str.split(BETWEEN_CELLS))
        .select("line", *layout.columns(cells), problem=problem)
    )
