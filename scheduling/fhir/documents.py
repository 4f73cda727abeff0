"""Finds the resources in a JSON document, a Bundle or NDJSON."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from scheduling.fhir.elements import Json, code, objects, text
from scheduling.ingest import Refused
from scheduling.messages.texts import parse_json

DEEPEST_BUNDLE = 3


@dataclass(frozen=True, eq=False)
class Entry:
    resource: Json
    # Where it was found, for a person to look it up.
    place: str
    full_url: str | None = None
    # The Type/id that the entry's request names.
    target: str = ""
    is_deletion: bool = False
    problem: str | None = None
    # The position of the outermost Bundle's entry that it is, or is in, and that Bundle's type.
    position: int = 0
    bundle_type: str | None = None

    @property
    def type(self) -> str | None:
        return text(self.resource, "resourceType") or re.split("[/?]", self.target)[0] or None


def entries_in(content: str) -> Iterator[Entry]:
    """One document, or else one a line. A bad line spoils only itself."""
    numbered = enumerate(io.StringIO(content, newline=None), start=1)
    lines = ((number, line) for number, line in numbered if line.strip())
    first = list(islice(lines, 2))
    if len(first) < 2 or not any(_is_resource(line) for _, line in first):
        yield from entries_of(parse_json(content))
        return
    for number, line in chain(first, lines):
        try:
            yield from entries_of(parse_json(line), f"line {number}")
        except Refused:
            yield Entry({}, f"line {number}", problem="The line is not a FHIR resource.")


def entries_of(document: Any, place: str = "", target: str = "") -> Iterator[Entry]:
    if isinstance(document, list) and document and all(isinstance(d, dict) for d in document):
        for position, resource in enumerate(document):
            inner = Entry(resource, _within(place, position), position=position)
            yield from _unbundled(inner, DEEPEST_BUNDLE - 1)
        return
    if not text(document, "resourceType"):
        raise Refused("This is not a FHIR resource: it has no resourceType.")
    yield from _unbundled(Entry(document, place, target=target), DEEPEST_BUNDLE)


def _unbundled(outer: Entry, depth: int) -> Iterator[Entry]:
    if outer.type != "Bundle":
        is_untyped = outer.resource and not outer.type
        yield replace(outer, problem="It has no resourceType.") if is_untyped else outer
        return
    if not depth:
        raise Refused(f"Bundles are nested more than {DEEPEST_BUNDLE} deep.")
    entries = outer.resource.get("entry") or []
    numbered = enumerate(entries if isinstance(entries, list) else [entries])
    # A history is newest first, and later rows win where there is no update time.
    is_history = code(outer.resource, "type") == "history"
    for position, entry in reversed(list(numbered)) if is_history else numbered:
        inner = Entry(
            next(iter(objects(entry, "resource")), {}),
            _within(outer.place, position),
            full_url=text(entry, "fullUrl"),
            target=text(entry, "request.url") or "",
            is_deletion=code(entry, "request.method") == "delete",
            problem=_fault_in(entry),
            position=position if depth == DEEPEST_BUNDLE else outer.position,
            bundle_type=outer.bundle_type or code(outer.resource, "type"),
        )
        yield from _unbundled(inner, depth - 1)


def _fault_in(entry: Any) -> str | None:
    if isinstance(entry, dict) and (objects(entry, "resource") or not entry.get("resource")):
        return None
    return "The entry, or its resource, is not a JSON object."


def _within(place: str, position: int) -> str:
    return ", ".join(filter(None, [place, f"entry {position + 1}"]))


def _is_resource(line: str) -> bool:
    # A line of an indented document is never a whole resource that starts in the first column.
    try:
        return line.startswith("{") and bool(text(parse_json(line), "resourceType"))
    except Refused:
        return False
