"""Reads Excel workbooks."""

import fastexcel
import polars as pl

from scheduling.imports.sheets import (
    BLOCK_ROWS,
    TITLE_LINES,
    Resemblance,
    Sheet,
    as_headers,
    as_records,
    likeliest_header,
)
from scheduling.imports.workbook_parts import DAMAGED, vetted
from scheduling.ingest import Refused
from scheduling.quoting import excerpt

# Excel keeps a time as a fraction of a day, so 14:30 can come back as 14:29:59.994.
NEARLY_A_SECOND = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}\.(99|00)[0-9]*$"
# It gives a time of day a day, and a date a time.
FILLER = r"^1899-12-3[01] ([0-9:]{8})$|^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"


def read_workbook(content: bytes, resemblance: Resemblance) -> list[Sheet]:
    """The sheets that someone opening it would see, apart from empty ones."""
    try:
        book = fastexcel.read_excel(vetted(content))
        loaded = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        )
        grids = {sheet.name: sheet.to_polars() for sheet in loaded if sheet.visible == "visible"}
    except BaseException as error:
        # A panic in Rust is no Exception, and its class can't be imported.
        if isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException":
            raise Refused(DAMAGED) from None
        raise
    return [_as_sheet(name, grid, resemblance) for name, grid in grids.items() if len(grid)]


def _as_sheet(name: str, grid: pl.DataFrame, resemblance: Resemblance) -> Sheet:
    top = grid.head(TITLE_LINES).fill_null("").rows()
    at = likeliest_header(top, resemblance)
    blocks = (
        as_records(_as_shown(grid.slice(offset, BLOCK_ROWS)), first_line=offset + 1)
        for offset in range(at + 1, len(grid), BLOCK_ROWS)
    )
    return Sheet(as_headers(top[at]), blocks, excerpt(name, 200))


def _as_shown(cells: pl.DataFrame) -> pl.DataFrame:
    text = pl.all()
    nearly = pl.when(text.str.contains(NEARLY_A_SECOND)).then(text)
    moment = nearly.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False).dt.round("1s")
    rounded = moment.dt.to_string("%Y-%m-%d %H:%M:%S").fill_null(text)
    return cells.select(rounded.str.replace(FILLER, "${1}${2}"))
