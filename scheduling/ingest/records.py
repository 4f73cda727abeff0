"""Rows for ingest from records that arrive as JSON or from a form."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from scheduling.columns import NAMES


def rows_from_records(
    records: Sequence[Any], fields: Collection[str] = NAMES, required: Collection[str] = ()
) -> pl.DataFrame:
    """A record's line is its position, counting from 1."""
    rows = [
        {"line": n, **_as_text(record, fields, required)}
        for n, record in enumerate(records, start=1)
    ]
    schema = {"line": pl.Int64, "problem": pl.String, **dict.fromkeys(fields, pl.String)}
    return pl.DataFrame(rows, schema)


def _as_text(record: Any, fields: Collection[str], required: Collection[str]) -> dict[str, str]:
    if not isinstance(record, dict):
        return {"problem": "The record is not a JSON object."}
    absent = [name for name in required if record.get(name) in (None, "")]
    row = {"problem": f"{absent[0]} is missing."} if absent else {}
    for name, value in record.items():
        if name not in fields:
            row["problem"] = f"There is no field named {json.dumps(name[:40])}."
        elif isinstance(value, dict | list):
            row["problem"] = f"{name} must be a single value."
        elif value is not None:
            # JSON can spell half a character, which is not text.
            row[name] = str(value).encode(errors="replace").decode()
    return row
