"""Reads Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TException, TType
from thrift.transport.TTransport import TMemoryBuffer

from scheduling.imports import limits
from scheduling.imports.sheets import BLOCK_ROWS, Sheet, as_headers, as_records
from scheduling.ingest import Refused

DAMAGED = "The Parquet file is damaged or cut short."
# The footer's field numbers, from parquet.thrift.
ROW_GROUPS, UNPACKED_BYTES = 4, 2
IN_A_DAY = {"day": 1, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
# From 1970 to beyond the year 9999.
MOST_DAYS = 3_000_000


class Footer(TCompactProtocol):
    # Thrift skips a binary field by reading it as text, which statistics are not.
    readString = TCompactProtocol.readBinary  # noqa: N815


def read_parquet(content: bytes) -> Sheet:
    """A row's line is its number, from 1."""
    with _refusing_damage():
        file = pl.scan_parquet(content)
        schema = file.collect_schema()
        rows = file.select(pl.len()).collect().item()
    headers = as_headers(schema.names())
    limits.check_count(rows, limits.MOST_ROWS, "rows")
    limits.check_count(rows * len(headers), limits.MOST_PARQUET_CELLS, "cells")
    limits.check_size(_unpacked_size(content), limits.LARGEST_FILE_BYTES)
    # By position, because a name such as ^a$ would be taken for a pattern.
    text = file.select(
        _as_text(pl.nth(at), dtype).alias(str(at)) for at, dtype in enumerate(schema.dtypes())
    )
    return Sheet(headers, _blocks(text, rows))


def _blocks(text: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    size = 0
    for offset in range(0, rows, BLOCK_ROWS):
        with _refusing_damage():
            cells = text.slice(offset, BLOCK_ROWS).collect()
        # Equal cells share their text until they are joined.
        size += sum(cells.select(pl.all().str.len_bytes().cast(pl.Int64).sum()).row(0))
        limits.check_size(size, limits.LARGEST_FILE_BYTES)
        yield as_records(cells, first_line=offset + 1)


def _as_text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested():
        return pl.lit(None, pl.String)
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        # A database's "infinity" is a day that Polars can hold, but panics at writing.
        days = value.to_physical() / IN_A_DAY[getattr(dtype, "time_unit", "day")]
        is_real = days.abs() < MOST_DAYS
        written = _time_as_text(pl.when(is_real).then(value), dtype)
        return pl.when(~is_real).then(pl.lit("out of range")).otherwise(written)
    if isinstance(dtype, pl.Binary):
        return value.cast(pl.String, strict=False)
    text = value.cast(pl.String)
    if dtype.is_float():
        # Beyond this a float has lost digits, and an id is then rejected as rounded.
        exact = value.abs() < (2**24 if dtype == pl.Float32 else 2**53)
        digits = value.abs().log10().floor()
        rounded = pl.format(
            "{}E+{}", (value / 10**digits).round(5), digits.cast(pl.Int32, strict=False)
        )
        text = pl.when(exact).then(text).otherwise(rounded)
    # A column of whole numbers turns into floats as soon as one is missing.
    return text.str.replace(r"\.0+$", "") if dtype.is_numeric() else text


def _time_as_text(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.Datetime):
        return value.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "%:z" * bool(dtype.time_zone))
    if isinstance(dtype, pl.Duration):
        # How MySQL's time of day arrives.
        return (pl.datetime(2000, 1, 1) + value).dt.to_string("%H:%M:%S")
    return value.cast(pl.String)


def _unpacked_size(content: bytes) -> int:
    """The footer says, but Polars does not pass it on."""
    length = int.from_bytes(content[-8:-4], "little")
    limits.check_count(length, limits.LARGEST_PARQUET_FOOTER_BYTES, "bytes of Parquet metadata")
    footer = Footer(TMemoryBuffer(content[-8 - length : -8]))
    size = 0
    with _refusing_damage():
        for _ in _field(footer, ROW_GROUPS):
            for _ in range(footer.readListBegin()[1]):
                size += sum(max(footer.readI64(), 0) for _ in _field(footer, UNPACKED_BYTES))
            footer.readListEnd()
    return size


def _field(footer: Footer, wanted: int) -> Iterator[None]:
    """Goes through a structure, and stops for the caller to read that field."""
    footer.readStructBegin()
    while (field := footer.readFieldBegin())[1] != TType.STOP:
        if field[2] == wanted:
            yield
        else:
            footer.skip(field[1])
        footer.readFieldEnd()
    footer.readStructEnd()


@contextmanager
def _refusing_damage() -> Iterator[None]:
    unreadable = (TException, AssertionError, EOFError, KeyError, OSError, ValueError)
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, *unreadable):
        raise Refused(DAMAGED) from None
