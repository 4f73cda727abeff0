"""Works out what a reference points to from what was sent. Nothing is ever fetched."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from scheduling.fhir.documents import Entry
from scheduling.fhir.elements import Json, objects, text, texts

# Never within a search, where an identifier's system can look like one.
BY_ID = re.compile(r"^(?:[^?]*?/)??([A-Za-z]+)/([^/?#]+)(?:/_history/[^/]+)?/?$")
BARE_ID = re.compile(r"[\w.-]+")
BY_IDENTIFIER = re.compile(r"^(?:[^?]*/)?([A-Z][A-Za-z]+)\?identifier=([^&]+)$")
NHS_NUMBER = "https://fhir.nhs.uk/Id/nhs-number"
UUID = "urn:uuid:"


@dataclass(frozen=True)
class Target:
    type: str | None
    id: str | None = None
    display: str | None = None
    # If it was sent too.
    resource: Json | None = None
    is_contained: bool = False


def identifier_key(identifier: Json) -> str | None:
    """With its system, or a record number could be taken for another patient's resource id."""
    system, value = text(identifier, "system") or "", text(identifier, "value")
    return value and (value if system == NHS_NUMBER else f"{system}|{value}")


class References:
    def __init__(
        self, entries: Iterable[Entry], patient_numbered: Callable[[str], str | None]
    ) -> None:
        """`patient_numbered` gives the id of the one patient whom we hold by a record number."""
        self.patient_numbered = patient_numbered
        self.sent: dict[str, Entry] = {}
        for entry in entries:
            keys = map(identifier_key, objects(entry.resource, "identifier"))
            addresses = [f"{entry.type}?{key}" for key in keys if key]
            addresses += [f"{entry.type}/{id}" for id in [text(entry.resource, "id")] if id]
            self.sent |= dict.fromkeys([*addresses, *filter(None, [entry.full_url])], entry)

    def id_of(self, entry: Entry) -> str | None:
        address = entry.full_url or ""
        named = _by_id(entry.target, entry.type) or _by_id(address, entry.type)
        identifiers = objects(entry.resource, "identifier") or _searched_for(entry.target)
        return (
            text(entry.resource, "id")
            or named
            or self._by_identifiers(entry.type, identifiers)
            or (address.removeprefix(UUID) if address.startswith(UUID) else None)
        )

    def follow(self, reference: Json, within: Json, expected: str | None = None) -> Target:
        address, display = text(reference, "reference") or "", text(reference, "display")
        if address.startswith("#"):
            return self._contained(address[1:], within, display)
        kind = (text(reference, "type") or "").rpartition("/")[2] or expected
        identifiers, id = objects(reference, "identifier"), None
        if named := BY_IDENTIFIER.search(address):
            kind, identifiers = named[1], _searched_for(address)
        elif named := BY_ID.search(address):
            kind, id = named[1][0].upper() + named[1][1:], named[2]
        elif kind and BARE_ID.fullmatch(address):
            id = address
        elif text(reference, "resourceType"):
            # Aidbox's own format, or a resource put where its reference belongs.
            kind, id = text(reference, "resourceType"), text(reference, "id")

        keys = [address, f"{kind}/{id}", *(f"{kind}?{identifier_key(i)}" for i in identifiers)]
        if entry := next((self.sent[key] for key in keys if key in self.sent), None):
            return Target(entry.type, self.id_of(entry), display, entry.resource)
        return Target(kind, id or self._by_identifiers(kind, identifiers), display)

    def _contained(self, local_id: str, within: Json, display: str | None) -> Target:
        for resource in objects(within, "contained"):
            if text(resource, "id") == local_id:
                # Its id means nothing outside the resource that contains it.
                kind = text(resource, "resourceType")
                id = self._by_identifiers(kind, objects(resource, "identifier"))
                return Target(kind, id, display, resource, is_contained=True)
        return Target(None, display=display)

    def _by_identifiers(self, kind: str | None, identifiers: list[Json]) -> str | None:
        identifiers = [one for one in identifiers if text(one, "value")]
        if kind != "Patient":
            return identifier_key(identifiers[0]) if identifiers else None
        usable = sorted(
            filter(_may_be_stored, identifiers), key=lambda one: not is_record_number(one)
        )
        if not usable:
            return None
        return self.patient_numbered(text(usable[0], "value") or "") or identifier_key(usable[0])


def is_record_number(identifier: Json) -> bool:
    return text(identifier, "system") == NHS_NUMBER or bool(_types(identifier) & {"MR", "MRN"})


def _types(identifier: Json) -> set[str]:
    written = [*texts(identifier, "type.coding.code"), *texts(identifier, "type.text")]
    return set(map(str.upper, written))


def _by_id(address: str, kind: str | None) -> str | None:
    named = BY_ID.search(address)
    return named[2] if named and named[1].lower() == (kind or "").lower() else None


def _searched_for(address: str) -> list[Json]:
    if not (named := BY_IDENTIFIER.search(address)):
        return []
    system, _, value = unquote(named[2]).rpartition("|")
    return [{"system": system, "value": value}]


def _may_be_stored(identifier: Json) -> bool:
    """A social security, passport or driving licence number is none of our business."""
    is_ssn = (text(identifier, "system") or "").endswith(("us-ssn", "2.16.840.1.113883.4.1"))
    return not is_ssn and not _types(identifier) & {"SS", "SSN", "PPN", "DL"}
