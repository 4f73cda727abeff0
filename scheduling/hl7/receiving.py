"""Takes HL7 messages in, whether from files, over HTTP or by MLLP."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from scheduling.bulk import Among
from scheduling.hl7 import appointments, patients
from scheduling.hl7.message import Message
from scheduling.hl7.positions import USUAL, as_lists
from scheduling.ingest import Refused
from scheduling.kinds import APPOINTMENTS
from scheduling.messages.delivering import REJECTED, Record, Sender, deliver
from scheduling.models import Appointment, ReceivedMessage, Source
from scheduling.quoting import excerpt
from scheduling.statuses import BOOKED, RESCHEDULED, status_of

UPDATES, MERGES = ("A04", "A08", "A28", "A31"), ("A18", "A34", "A36", "A40", "A47")


@dataclass
class Reception:
    """A message, unless it could not be read, and what became of it."""

    message: Message | None
    records: list[Record] = field(default_factory=list)

    @property
    def failure(self) -> str | None:
        failed = (r.cause for r in self.records if r.result == REJECTED and not r.is_held)
        return next(failed, None)


def receive(texts: Sequence[str], sender: Sender) -> list[Reception]:
    """Everything is stored by the time this returns, so each message can then be acknowledged."""
    receptions = [_parsed(text) for text in texts]
    tests = [each for each in receptions if each.message and each.message.is_test]
    live = [each for each in receptions if not (each.message and each.message.is_test)]
    positions = USUAL | as_lists(sender.settings.hl7_positions)
    meanings = sender.meanings(appointments.STATUSES)
    if live:
        _take(live, sender, positions, meanings)
    if tests and (trial := _for_tests(sender)):
        _take(tests, trial, positions, meanings)
    elif tests:
        cause = "A real source has the name that this one's test messages need. Rename it."
        for each in tests:
            each.records = [Record(APPOINTMENTS, result=REJECTED, cause=cause)]
    return receptions


def _parsed(text: str) -> Reception:
    try:
        return Reception(Message.parse(text))
    except Refused as refusal:
        return Reception(None, [Record.unusable(str(refusal))])


def _take(
    receptions: list[Reception], sender: Sender, positions: dict, meanings: Mapping[str, str]
) -> None:
    # The whole text, because senders reuse control ids.
    digests = [
        hashlib.sha256(r.message.text.encode()).hexdigest() if r.message else "" for r in receptions
    ]
    earlier = ReceivedMessage.objects.filter(Among("digest", digests), source__name=sender.source)
    seen = set(earlier.values_list("digest", flat=True))
    for reception, digest in zip(receptions, digests, strict=True):
        if digest in seen:
            reception.records = [Record(APPOINTMENTS, result="unchanged")]
        elif reception.message:
            reception.records = _records(reception.message, positions, meanings)

    records = [record for reception in receptions for record in reception.records]
    _book_the_unheard_of(records, sender)
    zone = ZoneInfo(sender.timezone or sender.settings.timezone)
    _book_the_moved(records, sender, zone)
    _allow_for_clock_changes(records, zone)
    deliver(records, sender)
    if source := Source.objects.filter(name=sender.source).first():
        stored = {
            digest: batch
            for reception, digest in zip(receptions, digests, strict=True)
            if _was_applied(reception) and (batch := reception.records[0].batch_id)
        }
        ReceivedMessage.objects.bulk_create(
            [
                ReceivedMessage(source=source, digest=d, batch_id=b)
                for d, b in sorted(stored.items())
            ],
            ignore_conflicts=True,
        )


def _records(message: Message, positions: dict, meanings: Mapping[str, str]) -> list[Record]:
    records = list(_read(message, positions, meanings))
    return records or [Record.unusable("The message has no PID segment.")]


def _read(message: Message, positions: dict, meanings: Mapping[str, str]) -> Iterator[Record]:
    kind, event = message.kind, message.event
    if kind in ("SIU", "ADT") and not event:
        yield Record.unusable("The message names no event in MSH-9.2 or EVN-1.")
    elif kind == "SIU" and event in appointments.EVENTS:
        yield from appointments.read_visit(message, positions, meanings)
    elif kind == "ADT" and event in UPDATES:
        yield from patients.read_update(message, positions)
    elif kind == "ADT" and event in MERGES:
        yield from patients.read_merges(message, positions)
    else:
        yield Record.skipped(excerpt(f"{kind} {event[:3]}".strip()) + " messages are not needed.")


def _book_the_unheard_of(records: list[Record], sender: Sender) -> None:
    """A change with no status leaves ours alone, but it may be the first we hear of the visit."""
    visits = [record.values for record in records if record.values.get("appointment_id")]
    if silent := [visit for visit in visits if not visit.get("status")]:
        known = {visit["appointment_id"] for visit in visits if visit.get("status")}
        known |= sender.held(visit["appointment_id"] for visit in silent).keys()
        for visit in silent:
            visit["status"] = None if visit["appointment_id"] in known else BOOKED


def _book_the_moved(records: list[Record], sender: Sender, zone: ZoneInfo) -> None:
    """“Rescheduled” closes a slot that we know. With a time that we don't, it is the new slot."""
    visits = [record.values for record in records if record.values.get("appointment_id")]
    if not (moved := [v for v in visits if status_of(v.get("status")) == RESCHEDULED]):
        return
    ids = Among("external_id", [visit["appointment_id"].replace("\0", "") for visit in moved])
    ours = Appointment.objects.filter(ids, source__name=sender.source).exclude(start=None)
    slots = defaultdict(set)
    for id, start in ours.values_list("external_id", "start"):
        slots[id].add(start)
    for visit in visits:
        known, start = slots[visit["appointment_id"]], _instant(visit.get("start", ""), zone)
        if start and start not in known:
            if known and status_of(visit.get("status")) == RESCHEDULED:
                visit["status"] = BOOKED
            known.add(start)


def _instant(written: str, zone: ZoneInfo) -> datetime | None:
    with suppress(ValueError):
        if "T" in written:
            moment = datetime.fromisoformat(written)
            return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return None


def _allow_for_clock_changes(records: list[Record], zone: ZoneInfo) -> None:
    """A message sent in the hour that comes twice must not be lost for that. Its date will do."""
    for values in (record.values for record in records):
        for name in ("booked_at", "changed_at"):
            sent = values.get(name)
            if sent and sent == values.get("updated_at") and _comes_twice(sent, zone):
                values[name] = sent[:10]


def _comes_twice(written: str, zone: ZoneInfo) -> bool:
    first = _instant(written, zone)
    return bool(first and first.utcoffset() != first.replace(fold=1).utcoffset())


def _was_applied(reception: Reception) -> bool:
    return all(record.result in ("created", "updated", "unchanged") for record in reception.records)


def _for_tests(sender: Sender) -> Sender | None:
    """Test messages get a source of their own, so that they can't touch a real patient's record."""
    zone = sender.timezone or sender.settings.timezone
    source, _ = Source.objects.get_or_create(
        name=f"{sender.source[:90]} (test)", defaults={"is_test": True, "timezone": zone}
    )
    return replace(sender, source=source.name, only_clinics=None) if source.is_test else None
