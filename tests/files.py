"""Makes files to import."""

import io
from datetime import date, datetime, time

import polars as pl
import xlsxwriter

from scheduling.imports.layout import Shape
from scheduling.imports.profiles import Profile
from scheduling.imports.tables import read_table

FORMATS = {datetime: "dd/mm/yy hh:mm", date: "dd/mm/yy", time: "hh:mm"}


def workbook(sheets, hidden=()):
    """A cell is a value, or a value and its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if name in hidden:
                sheet.hide()
            for row, cells in rows.items() if isinstance(rows, dict) else enumerate(rows):
                for column, cell in enumerate(cells):
                    value, shown = (
                        cell if isinstance(cell, tuple) else (cell, FORMATS.get(type(cell)))
                    )
                    sheet.write(
                        row, column, value, shown and book.add_format({"num_format": shown})
                    )
    return file.getvalue()


def parquet(columns):
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()


def read(content, **settings):
    """Each row's filled cells, as they go to ingest."""
    profile = Profile(**settings)
    content = content.encode() if isinstance(content, str) else content
    rows = read_table(content, profile, Shape.of(profile.kind)).rows.to_dicts()
    return [{name: value for name, value in row.items() if value is not None} for row in rows]
