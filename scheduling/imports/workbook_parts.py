"""Looks inside a workbook before fastexcel does, which has no limits and ignores formats."""

import io
import re
import zipfile
import zlib
from lzma import LZMAError
from string import ascii_uppercase

import polars as pl

from scheduling.imports import limits
from scheduling.ingest import Refused

DAMAGED = "The workbook is damaged or cut short. Save it again as .xlsx or as CSV UTF-8."
TAG = r"<(?:[A-Za-z0-9]+:)?"
QUOTE = r"""\s*=\s*["']"""
VALUE = rf"{TAG}(?:v|is)[\s>]"
FILLED_CELL = rf"{TAG}c\s[^>]*[^/]>"
SHARED_STRING = rf"""\st{QUOTE}s["'][^>]*>\s*{TAG}v>\s*[0-9]+"""
NUMBER_CELL = r'<c (r="\w+")(?: s="({styles})")(?: t="n")?><v>([0-9]+)</v>'
# fastexcel reserves room for as many texts as this says, and ends the process if there is none.
STATED_COUNT = rb"""\suniqueCount\s*=\s*["'][^"']*["']"""
LONG_NUMBER = rb"[0-9]{16,}|[0-9]+(?:\.[0-9]*)?[Ee]\+[0-9]+"
LONG_NUMBER_CELL = rb'<c (r="\w+")(?: s="[0-9]+")?(?: t="n")?><v>(%b)</v>' % LONG_NUMBER


def vetted(content: bytes) -> bytes:
    """The same workbook, within our limits, with its ids as text."""
    parts = _unzip(content)
    if "xl/workbook.xml" not in parts:
        raise Refused("The file is a zip archive, but not an .xlsx workbook. Unpack or convert it.")
    sheets = [name for name, part in parts.items() if b"sheetData" in part]
    shared = {
        name: re.sub(STATED_COUNT, b"", part, count=1)
        for name, part in parts.items()
        if "sharedstrings" in name.lower()
    }
    lengths = _elements(b"".join(shared.values()), "si").str.len_bytes()
    cells = text = 0
    for name in sheets:
        rows = _elements(parts[name], "row")
        limits.check_count(cells := cells + _area(rows), limits.MOST_WORKBOOK_CELLS, "cells")
        limits.check_size(text := text + _shared_text(rows, lengths), limits.LARGEST_FILE_BYTES)

    widths = _padded_styles(parts.get("xl/styles.xml", b"").decode(errors="replace"))
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name, part in (parts | shared).items():
            archive.writestr(name, _ids_as_text(part, widths) if name in sheets else part)
    return copy.getvalue()


def _unzip(content: bytes) -> dict[str, bytes]:
    unreadable = (zlib.error, LZMAError, EOFError, RuntimeError, ValueError, OSError)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
            limits.check_count(len(parts), limits.MOST_WORKBOOK_PARTS, "zipped parts")
            limits.check_size(sum(part.file_size for part in parts), limits.LARGEST_WORKBOOK_BYTES)
            # With a size, no more is unpacked than the archive admits to.
            return {part.filename: archive.open(part).read(part.file_size) for part in parts}
    except (zipfile.BadZipFile, *unreadable):
        raise Refused(DAMAGED) from None


def _elements(xml: bytes, name: str) -> pl.Series:
    """From just after each such tag's name, up to the next."""
    marked = pl.Series([xml.decode(errors="replace")]).str.replace_all(rf"{TAG}{name}\b", "\0")
    return marked.str.split("\0").explode()[1:]


def _area(rows: pl.Series) -> int:
    """From A1 to the last row and column with a value, which is what fastexcel would allocate."""
    row = pl.col("row")
    filled = rows.to_frame("row").with_row_index("place", 1).filter(row.str.contains(VALUE))
    limits.check_count(
        filled.select(row.str.count_matches(VALUE).sum()).item(),
        limits.MOST_WORKBOOK_CELLS,
        "cells",
    )
    cell = row.str.extract_all(FILLED_CELL).explode().str.extract(rf"\sr{QUOTE}(\w+)")
    named = filled.select(cell=cell).select(
        column=pl.col("cell").str.extract("([A-Za-z]+)").str.to_uppercase(),
        row=pl.col("cell").str.extract("([0-9]+)").cast(pl.Int64, strict=False),
    )
    # A cell or a row need not say where it is.
    counted = (
        filled.select(
            pl.col("place").max(),
            numbered=row.str.extract(rf"^[^>]*\sr{QUOTE}([0-9]+)")
            .cast(pl.Int64, strict=False)
            .max(),
            width=row.str.count_matches(rf"{TAG}c(?:>|/>|\s[^>]*[^/]>)").max(),
        )
        .fill_null(0)
        .row(0)
    )
    width = max([counted[2], *map(_column_number, named["column"].drop_nulls().unique())])
    limits.check_count(width, limits.MOST_COLUMNS, "columns")
    return int(width * max(*counted[:2], named.select(pl.max("row")).item() or 0))


def _column_number(letters: str) -> int:
    places = enumerate(reversed(letters[:7]))
    return sum((ascii_uppercase.index(letter) + 1) * 26**place for place, letter in places)


def _shared_text(rows: pl.Series, lengths: pl.Series) -> int:
    """A text is stored once, however many cells show it."""
    used = rows.str.extract_all(SHARED_STRING).explode().str.extract("([0-9]+)$")
    places = used.cast(pl.Int64, strict=False).drop_nulls()
    return int(lengths.cast(pl.Int64).gather(places.filter(places < len(lengths))).sum())


def _padded_styles(styles: str) -> dict[bytes, int]:
    """The width of each style that shows 7 as 007."""
    formats = dict(re.findall(r'<numFmt numFmtId="([0-9]+)" formatCode="(00{1,30})"', styles))
    cell_styles = styles.partition("<cellXfs")[2].partition("</cellXfs>")[0]
    used = re.findall(r'<xf(?: [^<>]{0,300}?numFmtId="([0-9]+)")?', cell_styles)
    return {b"%d" % at: len(formats[each]) for at, each in enumerate(used) if each in formats}


def _ids_as_text(sheet: bytes, widths: dict[bytes, int]) -> bytes:
    def as_text(place: bytes, text: bytes) -> bytes:
        return b'<c %b t="str"><v>%b</v>' % (place, text)

    # Excel keeps 15 digits. Written as it would write them, such ids are rejected as rounded.
    sheet = re.sub(LONG_NUMBER_CELL, lambda cell: as_text(cell[1], b"%.5E" % float(cell[2])), sheet)
    if not widths:
        return sheet
    padded = NUMBER_CELL.format(styles=b"|".join(widths).decode()).encode()
    return re.sub(padded, lambda cell: as_text(cell[1], cell[3].zfill(widths[cell[2]])), sheet)
