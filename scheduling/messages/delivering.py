"""Takes what a partner's system sent through ingest, and gives a verdict on each record."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import polars as pl

from scheduling import bulk
from scheduling.ingest import Delivery, Reading, Receipt, ingest
from scheduling.ingest.delivery import SKIPPED, ClockChange
from scheduling.ingest.problems import FORBIDDEN, flag
from scheduling.ingest.records import rows_from_records
from scheduling.ingest.values import tidied
from scheduling.kinds import APPOINTMENTS, PATIENTS, Kind
from scheduling.models import ApiKey, Appointment, Rejection, Source
from scheduling.statuses import meanings_by_key

REJECTED = "rejected"


@dataclass(frozen=True)
class Sender:
    source: str
    channel: str
    actor: str
    timezone: str | None = None
    file_name: str = ""
    is_history: bool = False
    only_clinics: frozenset[int] | None = None
    clock_change: ClockChange | None = None

    @classmethod
    def with_key(cls, key: ApiKey, channel: str, is_history: bool = False) -> Self:
        limits = key.only_clinics
        return cls(key.source.name, channel, str(key), is_history=is_history, only_clinics=limits)

    def send(self, rows: pl.DataFrame, kind: Kind, dry_run: bool = False) -> Receipt:
        delivery = Delivery(
            self._replacing_only_its_own(rows),
            self.source,
            self.channel,
            self.actor,
            Reading(timezone=self.timezone, date_order="ymd", clock_change=self.clock_change),
            self.file_name,
            self.is_history,
            kind=kind,
            only_clinics=self.only_clinics,
        )
        return ingest(delivery, dry_run=dry_run)

    @cached_property
    def settings(self) -> Source:
        """Blank for a source that this delivery will create."""
        return Source.objects.filter(name=self.source).first() or Source(name=self.source)

    def meanings(self, usual: Mapping[str, str]) -> dict[str, str]:
        """The source's own status map overrules what is usual for the format."""
        return meanings_by_key(usual, self.settings.all_statuses)

    def held(self, ids: Iterable[str]) -> dict[str, tuple[str, bool]]:
        """Each appointment's status, and whether an arrival is recorded.

        One whose booking is itself held for review has a status that is not yet known.
        """
        named = bulk.Among("external_id", [id for id in ids if "\0" not in id])
        ours = Appointment.objects.filter(named, source__name=self.source, is_current=True)
        in_review = Rejection.objects.unsettled().filter(named, batch__source__name=self.source)
        unknown = dict.fromkeys(in_review.values_list("external_id", flat=True), ("unknown", False))
        found = bulk.read(
            ours.with_present_outcome(), "external_id", "status", "present__arrived_at"
        )
        return unknown | {id: (status, bool(arrived)) for id, status, arrived in found.iter_rows()}

    def _replacing_only_its_own(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Naming a booking as the one replaced takes it off its clinic's list."""
        if self.only_clinics is None or "rescheduled_from" not in rows.columns:
            return rows
        replaced = tidied(rows, "rescheduled_from").str.replace_all("\0", "", literal=True)
        ids = bulk.Among("external_id", rows.select(replaced).to_series().drop_nulls())
        named = Appointment.objects.filter(ids, source__name=self.source, is_current=True)
        closed = named.exclude(clinic__in=self.only_clinics).values_list("external_id", flat=True)
        return rows.with_columns(problem=flag(replaced.is_in(list(closed)), FORBIDDEN))


@dataclass
class Record:
    """Values under the standard column names, and in the end what became of them."""

    kind: Kind
    values: dict[str, Any] = field(default_factory=dict)
    result: str | None = None
    cause: str | None = None
    is_held: bool = False
    batch_id: int | None = None
    # For one that can only add to an appointment, which may be in the same delivery.
    goes_last: bool = False

    @classmethod
    def skipped(cls, why: str) -> "Record":
        return cls(APPOINTMENTS, result=SKIPPED, cause=why)

    @classmethod
    def unusable(cls, why: str, kind: Kind = APPOINTMENTS, **values: Any) -> "Record":
        return cls(kind, values, cause=why)


def deliver(records: Sequence[Record], sender: Sender) -> None:
    """Sets each record's `result`. Its line, as a rejection shows it, is its place among these."""
    for kind, goes_last in ((PATIENTS, False), (APPOINTMENTS, False), (APPOINTMENTS, True)):
        due = {
            line: record
            for line, record in enumerate(records, start=1)
            if (record.kind, record.goes_last, record.result) == (kind, goes_last, None)
        }
        if due:
            _ingest(due, kind, sender)


def _ingest(records: Mapping[int, Record], kind: Kind, sender: Sender) -> None:
    rows = rows_from_records([record.values for record in records.values()], kind.names)
    rows = rows.with_columns(
        line=pl.Series(list(records)),
        problem=pl.Series([record.cause for record in records.values()], dtype=pl.String),
    )
    receipt = sender.send(rows, kind)
    for line, *verdict in receipt.rows.select("line", "result", "problem", "is_held").iter_rows():
        records[line].result, records[line].cause, records[line].is_held = verdict
        records[line].batch_id = receipt.batch_id
