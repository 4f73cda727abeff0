"""Moves frames in and out of the database. The only module that knows which database it is.

In a frame, blank text is null and times are UTC.
"""

import io
import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import BooleanField, Expression, Field, Func, Model, QuerySet
from django.utils import timezone

from scheduling.clock import INSTANT

# Raw SQL here is built from quoted model metadata. Every value travels as a parameter.
# ruff: noqa: S608

BLOCK_ROWS = 100_000
TEXT_FIELDS = ("CharField", "TextField")
DTYPES: dict[str, Any] = {
    "BooleanField": pl.Boolean,
    "CharField": pl.String,
    "DateField": pl.Date,
    "DateTimeField": INSTANT,
    "FloatField": pl.Float64,
    "JSONField": pl.String,
    "TextField": pl.String,
}


class Blank(Expression):
    """Stands for a value that a `Reader` is given each time. With no field, it is a list of ids."""

    def __init__(self, name: str, field: Field | None = None) -> None:
        super().__init__(field)
        self.name, self.stored_as = name, field

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def filled_from(self, values: Mapping[str, Any]) -> Any:
        value, field = values[self.name], self.stored_as
        return field.get_db_prep_value(value, connection) if field else _as_array(list(value))


class Among(Func):
    """A filter like `field__in`, for any number of values."""

    output_field = BooleanField()

    def __init__(self, field: str, values: Iterable[int] | Iterable[str] | Blank) -> None:
        super().__init__(field)
        self.array: str | Blank
        if isinstance(values, Blank):
            self.array, self.is_text = values, False
        else:
            listed = values.to_list() if isinstance(values, pl.Series) else list(values)
            self.array, self.is_text = _as_array(listed), not listed or isinstance(listed[0], str)

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        sql, params = compiler.compile(self.source_expressions[0])
        return f"{sql} IN (SELECT value FROM json_each(%s))", [*params, self.array]

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # A constant array is hashed or looked up by index. A subquery can become a nested loop.
        sql, params = compiler.compile(self.source_expressions[0])
        # It is hashed only if it has the column's own type, and is otherwise searched for each row.
        cast = "" if self.is_text else "::bigint[]"
        return f"{sql} = ANY(%s{cast})", [*params, self.array]


class Reader:
    """A query that is compiled once, for those that take longer to compile than to run."""

    def __init__(self, queryset: QuerySet, *fields: str, **renamed: str) -> None:
        self._names = [*fields, *renamed]
        self._query = queryset.order_by().values_list(*fields, *renamed.values()).query
        self._by_vendor: dict[str, tuple[str, Any, dict[str, Any]]] = {}

    def read(self, **blanks: Any) -> pl.DataFrame:
        if connection.vendor not in self._by_vendor:
            self._by_vendor[connection.vendor] = self._compile()
        sql, params, schema = self._by_vendor[connection.vendor]
        params = [one.filled_from(blanks) if isinstance(one, Blank) else one for one in params]
        fetch = _copy_out if _on_postgresql() else _fetch
        typed = [_from_text(name, dtype) for name, dtype in schema.items()]
        blocks = [block.select(typed) for block in fetch(sql, params, self._names)] if sql else []
        return pl.concat(blocks, rechunk=True) if blocks else pl.DataFrame(schema=schema)

    def _compile(self) -> tuple[str, Any, dict[str, Any]]:
        # Compiling changes a query, and another thread may be at it too.
        compiler = self._query.clone().get_compiler(connection=connection)
        try:
            sql, params = compiler.as_sql()
        except EmptyResultSet:
            sql, params = "", ()
        schema = {
            name: DTYPES.get(selected.output_field.get_internal_type(), pl.Int64)
            for name, (selected, _, _) in zip(self._names, compiler.select, strict=True)
        }
        return sql, params, schema


def read(queryset: QuerySet, *fields: str, **renamed: str) -> pl.DataFrame:
    """The named fields as a frame, in no particular order."""
    return Reader(queryset, *fields, **renamed).read()


def insert(model: type[Model], rows: pl.DataFrame) -> pl.Series:
    """Adds the columns that name the model's fields, and returns their ids. Call it atomically."""
    if rows.is_empty():
        return pl.Series("id", [], pl.Int64)
    ids = _reserve_ids(model, len(rows))
    texts = (f.attname for f in _fields(model) if f.get_internal_type() in TEXT_FIELDS)
    blanks = {name: None for name in texts if name not in rows.columns}
    rows = _for_storage(model, rows.with_columns(ids, **blanks))
    table, columns = _quote(model._meta.db_table), ", ".join(map(_quote, rows.columns))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if _on_postgresql():
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN (FORMAT csv)") as copy:
                copy.write(rows.write_csv(include_header=False, quote_style="non_numeric"))
        else:
            marks = ", ".join(["%s"] * rows.width)
            cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows.rows())
    return ids


def update(model: type[Model], rows: pl.DataFrame) -> None:
    """Sets the columns that name the model's fields, on the rows named by `id`."""
    if rows.is_empty():
        return
    rows = _for_storage(model, rows).select(pl.exclude("id"), "id")
    table, columns = _quote(model._meta.db_table), [_quote(name) for name in rows.columns[:-1]]
    with connection.cursor() as cursor:
        if _on_postgresql():
            # JSON arrives as a string, which has to be unwrapped.
            unwrap = {_quote(f.attname) for f in _fields(model) if f.db_type(connection) == "jsonb"}
            changes = ", ".join(
                f"{c} = (given.{c} #>> '{{}}')::jsonb" if c in unwrap else f"{c} = given.{c}"
                for c in columns
            )
            cursor.execute(
                f"UPDATE {table} SET {changes} "
                f"FROM json_populate_recordset(NULL::{table}, %s) given "
                f"WHERE {table}.id = given.id",
                [rows.write_json()],
            )
        else:
            changes = ", ".join(f"{column} = %s" for column in columns)
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE id = %s", rows.rows())


def delete(model: type[Model], ids: pl.Series, by: str = "id") -> None:
    """With no cascade, so the database refuses to lose whatever still points at the rows."""
    for first in range(0, len(ids), BLOCK_ROWS):
        rows = model._base_manager.filter(Among(by, ids.slice(first, BLOCK_ROWS)))
        rows._raw_delete(rows.db)


def refresh_statistics(*models: type[Model]) -> None:
    """After a large load, so that the planner does not treat the tables as empty."""
    with connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"ANALYZE {_quote(model._meta.db_table)}")


def all_committed_before() -> datetime:
    """An instant before which every transaction that is still open had yet to begin."""
    with transaction.atomic(), connection.cursor() as cursor:
        now = timezone.now()
        if not _on_postgresql():
            return now  # This transaction holds SQLite's only write lock.
        cursor.execute(
            "SELECT clock_timestamp() - min(xact_start) FROM pg_stat_activity "
            "WHERE datname = current_database() AND backend_type = 'client backend'"
        )
        oldest: timedelta = cursor.fetchone()[0]
        return now - oldest


def _as_array(values: list) -> str:
    """As one piece of text, which psycopg would build an element at a time."""
    if not _on_postgresql():
        return json.dumps(values)
    text = pl.Series(values).drop_nulls().cast(pl.String).str.replace_all(r'["\\]', r"\$0")
    return '{"' + text.str.join('","').item() + '"}' if len(text) else "{}"


def _on_postgresql() -> bool:
    return connection.vendor == "postgresql"


def _quote(name: str) -> str:
    return connection.ops.quote_name(name)


def _fields(model: type[Model]) -> list[Field]:
    return list(model._meta.concrete_fields)


def _copy_out(sql: str, params: Any, names: list[str]) -> Iterable[pl.DataFrame]:
    schema = dict.fromkeys(names, pl.String)
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)", params) as copy,
    ):
        rows = iter(copy)
        while block := _joined(islice(rows, BLOCK_ROWS)):
            yield pl.read_csv(block, has_header=False, schema=schema)


def _joined(rows: Iterable[Any]) -> bytes:
    # Not `bytes.join`, which would hold every row as an object and take over twice as long.
    block = io.BytesIO()
    block.writelines(rows)
    return block.getvalue()


def _fetch(sql: str, params: Any, names: list[str]) -> Iterable[pl.DataFrame]:
    # As one JSON array per row, which spares making a Python object of every value.
    columns = [f"c{number}" for number in range(len(names))]
    as_text = ", ".join(f"CAST({column} AS TEXT)" for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH q({', '.join(columns)}) AS ({sql}) SELECT json_array({as_text}) FROM q", params
        )
        while rows := cursor.fetchmany(BLOCK_ROWS):
            values = pl.Series([row[0] for row in rows]).str.json_decode(pl.List(pl.String))
            yield values.list.to_struct(fields=names).struct.unnest()


@cache
def _from_text(name: str, dtype: Any) -> pl.Expr:
    text = pl.col(name)
    if dtype == INSTANT:
        stamp = text.str.strip_suffix("+00")
        return stamp.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", time_zone="UTC")
    if dtype == pl.Date:
        return text.str.to_date("%Y-%m-%d")
    if dtype == pl.Boolean:
        return text.is_in(["t", "1"])
    return pl.when(text != "").then(text.cast(dtype))


def _for_storage(model: type[Model], rows: pl.DataFrame) -> pl.DataFrame:
    def stored(field: Field) -> pl.Expr:
        value, kind = pl.col(field.attname), field.get_internal_type()
        if kind == "DateTimeField":
            # SQLite compares times as text, so they must be spelled as Django spells them.
            stamp = value.cast(INSTANT).dt.to_string("%Y-%m-%d %H:%M:%S%.6f")
            return stamp.str.strip_suffix(".000000")
        if kind in TEXT_FIELDS:
            return value.cast(pl.String).fill_null("")
        return value.cast(pl.String) if kind == "DateField" else value

    if stamp_for := getattr(model, "stamp_for", None):
        rows = rows.with_columns(**stamp_for(rows.columns))
    return rows.select(stored(field) for field in _fields(model) if field.attname in rows.columns)


def _reserve_ids(model: type[Model], count: int) -> pl.Series:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if _on_postgresql():
            cursor.execute(
                "SELECT string_agg(nextval(name::regclass)::text, ',') "
                "FROM (SELECT pg_get_serial_sequence(%s, 'id')::regclass AS name OFFSET 0) s, "
                "generate_series(1, %s)",
                [table, count],
            )
            return pl.Series("id", cursor.fetchone()[0].split(",")).cast(pl.Int64)
        # The caller's transaction holds SQLite's only write lock.
        cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        first = (cursor.fetchone()[0] or 0) + 1
        return pl.int_range(first, first + count, eager=True).alias("id")
