"""Looks for text in every column of every table, and in files, knowing nothing of the models."""

import io
import zlib
from contextlib import suppress

import polars as pl
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection


def places_with(markers, folder=None):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                found |= {
                    f"{table.partition('_')[2]}.{column}"
                    for column, value in zip(columns, row, strict=True)
                    if has_any(_unpacked(column, value), markers)
                }
    for path in folder.rglob("*") if folder else ():
        if path.is_file() and has_any(path.name + _unpacked("", path.read_bytes()), markers):
            found.add(f"file in {path.parent.name}")
    return found


def has_any(text, markers):
    return [marker for marker in markers if marker.lower() in text.lower()]


def _unpacked(column, value):
    if column == "session_data":
        return str(SessionStore().decode(value))
    if not isinstance(value, bytes | memoryview):
        return str(value)
    if (value := bytes(value)).startswith(b"PAR1"):
        return pl.read_parquet(io.BytesIO(value)).write_csv()
    with suppress(zlib.error):
        value = zlib.decompress(value)
    return value.decode(errors="replace")
