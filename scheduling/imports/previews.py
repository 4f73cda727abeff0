"""How an upload's first rows will be read."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.utils import timezone

from scheduling.columns import EXTRA_PREFIX, LONGEST_TEXT
from scheduling.imports.layout import DATED, Shape, match_headers
from scheduling.imports.sheets import BETWEEN_CELLS
from scheduling.imports.tables import as_rows
from scheduling.imports.uploads import profile_of
from scheduling.ingest import Delivery, Refused
from scheduling.ingest.chunks import settle_reading, with_source_settings
from scheduling.ingest.local_times import localise
from scheduling.ingest.times import detect_date_order
from scheduling.ingest.values import TYPES, parse_values, tidy
from scheduling.kinds import KINDS
from scheduling.models import Batch, Upload
from scheduling.statuses import (
    CALLED_OFF,
    meaning_of,
    meanings_by_key,
    status_key,
    status_of,
    value_to_map,
)

ROWS_SHOWN, PROBLEMS_SHOWN = 8, 5
MOST_STATUSES = 2000


@dataclass(frozen=True)
class Preview:
    names: list[str]
    # The first few, and then the first few that have a problem, as `parse_values` gives them.
    rows: list[dict[str, Any]]


@dataclass
class StatusValue:
    text: str
    rows: int
    # What it means unless the profile names this very value.
    usual: str | None


def preview(upload: Upload) -> Preview:
    """Raises `Refused` if the first rows alone leave the reading open."""
    profile, given = profile_of(upload), _sample(upload)
    kind, source = KINDS[profile.kind], upload.source
    delivery = Delivery(given, source.name, Batch.Channel.FILE, "", profile.reading(), kind=kind)
    reading = settle_reading(delivery)
    rows = parse_values(tidy(given, kind), kind, reading, timezone.localdate())
    placed = localise(rows.with_columns(zone=pl.lit(source.timezone)), kind, reading)
    extras = given.select(f"^{EXTRA_PREFIX}.*$")
    rows = rows.with_columns(*extras, placed["problem"])

    is_faulty = pl.any_horizontal(pl.col("^(problem|unknown_status)$").is_not_null())
    shown = (pl.int_range(pl.len()) < ROWS_SHOWN) | (
        is_faulty & (is_faulty.cum_sum() <= PROBLEMS_SHOWN)
    )
    names = [name for name in kind.names if name in given or rows[name].count()]
    return Preview([*names, *extras.columns], rows.filter(shown).to_dicts())


def date_order_shown(upload: Upload) -> str | None:
    """Worth keeping in the profile, because a shorter file may not show it."""
    with suppress(Refused):
        rows = _sample(upload)
        dated = [name for name in rows.columns if TYPES.get(name) in DATED]
        if dated and (order := detect_date_order(rows, dated, otherwise="ymd")) != "ymd":
            return order
    return None


def status_values(upload: Upload) -> list[StatusValue]:
    """Those not known come first. A reason is listed only where it could change the meaning."""
    profile = profile_of(upload)
    reading = with_source_settings(profile.changed(statuses={}).reading(), upload.source.name)
    known = meanings_by_key(reading.statuses)
    stated = {status_key(text): meaning for text, meaning in profile.statuses.items()}
    found: dict[str, StatusValue] = {}
    for given, rows in (upload.statuses or count_statuses(_sample(upload))).items():
        status = value_to_map(given, known)
        text = given if status_of(meaning_of(status, known)) in CALLED_OFF else status
        key = status_key(text)
        usual = meaning_of(text, known | {k: v for k, v in stated.items() if k != key})
        found.setdefault(key, StatusValue(text, 0, usual)).rows += rows
    return sorted(found.values(), key=lambda value: (bool(value.usual), -value.rows, value.text))


def count_statuses(rows: pl.DataFrame) -> dict[str, int]:
    if "status" not in rows:
        return {}
    statuses = rows.filter(pl.col("problem").is_null())["status"].cast(pl.String)
    counts = statuses.filter(statuses.str.len_chars() <= LONGEST_TEXT).value_counts(sort=True)
    return dict(counts.head(MOST_STATUSES).iter_rows())


def examples(upload: Upload, position: int, most: int = 3) -> list[str]:
    cells = (row[position].strip() for _, row in upload.sample if position < len(row))
    return list(dict.fromkeys(filter(None, cells)))[:most]


def _sample(upload: Upload) -> pl.DataFrame:
    profile = profile_of(upload)
    records = [(line, BETWEEN_CELLS.join(cells)) for line, cells in upload.sample]
    layout = match_headers(upload.headers, profile, Shape.of(profile.kind))
    return as_rows(pl.DataFrame(records, ["line", "record"], orient="row"), layout)
