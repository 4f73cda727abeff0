"""Takes in files of FHIR or HL7, together, so that one can refer to another."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scheduling.fhir import receiving as fhir
from scheduling.fhir.documents import Entry, entries_in
from scheduling.hl7 import receiving as hl7
from scheduling.hl7.message import split_messages
from scheduling.imports.contents import read_bytes
from scheduling.ingest import Refused
from scheduling.messages.delivering import Record, Sender
from scheduling.messages.texts import as_text
from scheduling.models import Batch
from scheduling.quoting import excerpt

# All of it is held at once, and parsed JSON takes about eight times its size.
LARGEST_IMPORT_BYTES = 256 * 2**20


def import_files(paths: Sequence[Path], sender: Sender) -> list[tuple[str, Record]]:
    """Each record with where it was found. If any file is refused, nothing is changed."""
    entries: list[tuple[str, Entry]] = []
    messages: list[tuple[str, str]] = []
    room = LARGEST_IMPORT_BYTES
    for path in paths:
        try:
            room -= len(
                content := read_bytes(path, room, f"{LARGEST_IMPORT_BYTES >> 20} MB in all")
            )
            resources, texts = _read(content)
        except Refused as refusal:
            raise Refused(f"{path.name}: {refusal}") from None
        entries += [(", ".join(filter(None, [path.name, e.place])), e) for e in resources]
        messages += [(f"{path.name}, message {n}", text) for n, text in enumerate(texts, start=1)]
    if not messages and not any(entry.type in fhir.RESOURCES for _, entry in entries):
        raise Refused(f"No resource is one of: {', '.join(fhir.RESOURCES)}.")

    more = f" and {len(paths) - 1} more" if paths[1:] else ""
    sender = replace(sender, file_name=excerpt(paths[0].name, 200) + more)
    from_fhir = fhir.receive([e for _, e in entries], replace(sender, channel=Batch.Channel.FHIR))
    from_hl7 = hl7.receive([t for _, t in messages], replace(sender, channel=Batch.Channel.HL7))
    places = (place for place, _ in [*entries, *messages])
    found = [*from_fhir, *(reception.records for reception in from_hl7)]
    return [(place, record) for place, some in zip(places, found, strict=True) for record in some]


def _read(content: bytes) -> tuple[list[Entry], list[str]]:
    start = content[:1000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x0b \t\r\n")
    if start.startswith((b"MSH", b"FHS", b"BHS")):
        return [], list(split_messages(content))
    if start.startswith((b"{", b"[")):
        return list(entries_in(as_text(content))), []
    if start.startswith(b"<"):
        raise Refused("This is XML. Send FHIR as JSON, and HL7 v2 with its usual bars.")
    raise Refused("This is neither FHIR JSON nor HL7 v2." if start else "The file is empty.")
