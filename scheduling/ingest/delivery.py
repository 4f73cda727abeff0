"""What goes into ingest and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import polars as pl

from scheduling.kinds import APPOINTMENTS, Kind

DateOrder = Literal["ymd", "dmy", "mdy"]
# Whether a time that a clock change skips or repeats is on the old clock or the new one.
ClockChange = Literal["before", "after"]
# A skipped row, such as an open slot, is no record and is not counted among the `rows`.
SKIPPED = "skipped"
RESULTS = ("created", "updated", "unchanged", "rejected", SKIPPED)


class Refused(Exception):
    """The whole delivery is unusable, and nothing was changed. The message says why."""


@dataclass(frozen=True)
class Reading:
    """How to understand a delivery's text."""

    # For times with no offset, and for new clinics. Otherwise each clinic's own zone is used.
    timezone: str | None = None
    country: str = ""
    date_order: DateOrder | None = None
    clock_change: ClockChange | None = None
    ignore_offsets: bool = False
    dates_only: frozenset[str] = frozenset()
    status_map: str | None = None
    statuses: Mapping[str, str] = field(default_factory=dict)
    # It holds every booking from the first to the last of these days after its extraction.
    complete_days: tuple[int, int] | None = None


@dataclass(frozen=True)
class Replay:
    """Held rows of one batch, coming through again."""

    batch_id: int
    arrived_at: datetime
    # Each `line`'s `written_at`, whether it `is_overtaken` by a newer row, and whether it
    # `is_accepted` in spite of what we hold.
    rows: pl.DataFrame


@dataclass(frozen=True)
class Delivery:
    """Rows of text under the standard column names, with their `line` and any known `problem`."""

    rows: pl.DataFrame
    source: str
    channel: str
    actor: str
    reading: Reading = Reading()
    file_name: str = ""
    is_history: bool = False
    extracted_at: datetime | None = None
    kind: Kind = APPOINTMENTS
    # The ids of the clinics to which the sender is limited, if it is.
    only_clinics: frozenset[int] | None = None
    replay: Replay | None = None


@dataclass(frozen=True)
class Receipt:
    """One `result` for every `line`, with its `appointment_id`, `patient_id` and any `problem`.

    A rejected row that `is_held` was readable, and waits for someone to look at it.
    """

    rows: pl.DataFrame
    # None after a dry run.
    batch_id: int | None = None
    # For each data-quality check that doubted a row: how many `rows`, and the first few `lines`.
    quality: Mapping[str, dict] = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        found = dict(self.rows["result"].value_counts().iter_rows())
        counts = {result: found.get(result, 0) for result in RESULTS}
        return {"rows": len(self.rows) - counts[SKIPPED]} | counts

    @property
    def all_rejected(self) -> bool:
        return 0 < len(self.rejections) == self.counts["rows"]

    @property
    def rejections(self) -> pl.DataFrame:
        return self.rows.filter(result="rejected").select("line", cause="problem")
