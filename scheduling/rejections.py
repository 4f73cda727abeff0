"""A batch's rejected rows: why, about whom, and as a file to fix and send again."""

import io
from dataclasses import dataclass

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone

from scheduling import audit, bulk
from scheduling.clock import Clocks
from scheduling.columns import EXTRA_PREFIX
from scheduling.ingest import Reading
from scheduling.ingest.chunks import with_source_settings
from scheduling.ingest.pipeline import reading_of
from scheduling.ingest.quality import LINES_KEPT
from scheduling.ingest.values import parse_values, tidy
from scheduling.kinds import KINDS, Kind
from scheduling.models import Appointment, Batch, Patient, Rejection
from scheduling.spreadsheets import guarded

# What differs between rows that have the same fault: the value, the line or the time.
PARTICULARS = {
    r"“.*”": "“…”",
    r"^Line \d+": "Another line",
    r" \d{4}-\d\d-\d\d \d\d:\d\d is": " is",
}


@dataclass(frozen=True)
class Cause:
    text: str
    rows: int
    lines: list[int]
    is_held: bool


def causes_of(batch: Batch) -> list[Cause]:
    """Commonest first, and quoting none of the rows' values."""
    text = pl.col("cause")
    for particular, general in PARTICULARS.items():
        text = text.str.replace(particular, general)
    rejections = bulk.read(batch.rejections.all(), "line", "cause", "is_held").sort("line")
    causes = rejections.group_by("is_held", text=text, maintain_order=True).agg(
        rows=pl.len(), lines=pl.col("line").head(LINES_KEPT)
    )
    ranked = causes.sort("rows", descending=True, maintain_order=True)
    return [Cause(**cause) for cause in ranked.to_dicts()]


def rows_of(rejections: QuerySet[Rejection], *fields: str) -> pl.DataFrame:
    """As they were sent, by `line` and with these fields. A held row has the id that we gave it."""
    stored = bulk.read(rejections, "line", "row", "external_id", *fields).sort("line")
    if stored.is_empty():
        return stored
    given = pl.read_ndjson(
        io.StringIO(stored["row"].str.join("\n").item()), infer_schema_length=None
    )
    named = pl.coalesce("external_id", "^appointment_id$").alias("appointment_id")
    return stored.hstack(given.cast(pl.String)).with_columns(named).drop("row", "external_id")


def patients_in(rejections: QuerySet[Rejection]) -> list[int]:
    """Those of whom we hold a record."""
    rows, found = rows_of(rejections, "batch__source"), []
    for model, column, patient in (
        (Patient, "patient_id", "id"),
        (Appointment, "appointment_id", "patient"),
    ):
        if column in rows.columns:
            named = model.objects.filter(bulk.Among("external_id", rows[column].drop_nulls()))
            held = bulk.read(named, "source", "external_id", patient=patient)
            ours = rows.select(source="batch__source", external_id=column)
            found += held.join(ours, ours.columns, "semi")["patient"].to_list()
    return found


def export_rejections(batch: Batch, *, by: str) -> str:
    """As standard CSV, which needs no profile, whatever layout the rows came in."""
    rejections, kind = batch.rejections.all(), KINDS[batch.kind]
    what = f"Rejected rows of import {batch.pk}"
    audit.record(
        audit.Action.EXPORTED, what, by=by, patients=patients_in(rejections), subject=batch
    )

    rows = rows_of(rejections, "cause")
    text = _standardised(tidy(rows, kind), kind, batch)
    used = [
        name
        for name in text.columns
        if name in kind.required or (_is_column(name, kind) and text[name].count())
    ]
    table = text.select(*used, rejected_line="line", rejected_because=rows["cause"])
    return table.with_columns(guarded(pl.col(pl.String))).write_csv(include_bom=True)


def _is_column(name: str, kind: Kind) -> bool:
    return name in kind.names or name.startswith(EXTRA_PREFIX)


def _standardised(text: pl.DataFrame, kind: Kind, batch: Batch) -> pl.DataFrame:
    """What could be read no longer depends on the profile. The rest stays as it was written."""
    reading = with_source_settings(reading_of(batch), batch.source.name)
    read = parse_values(text, kind, reading, timezone.localdate())
    standard = {name: _as_iso(name, reading) for name in kind.times}
    if "birth_date" in kind.names:
        standard["birth_date"] = pl.col("birth_date").cast(pl.String)
    if "status" in kind.names:
        standard["status"] = pl.col("status")
        # A status such as the NHS's 2 also says who cancelled.
        text = text.with_columns(pl.col("changed_by").fill_null(read["changed_by"]))
    text = text.update(read.select(**standard))
    if batch.extracted_at and "updated_at" in kind.names:
        # Sent again next week, the rows must not outrank the files in between.
        text = text.with_columns(pl.col("updated_at").fill_null(batch.extracted_at.isoformat()))
    return text


def _as_iso(name: str, reading: Reading) -> pl.Expr:
    clock = pl.col(name)
    local = clock.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    placed = local
    if reading.timezone:
        clocks = Clocks([reading.timezone])
        placed = clocks.iso_text(clocks.instant(clock)).fill_null(local)
    return (
        pl.when(~pl.col(f"{name}_has_time"))
        .then(clock.dt.date().cast(pl.String))
        .when(f"{name}_is_utc")
        .then(local + "Z")
        .otherwise(placed)
    )
