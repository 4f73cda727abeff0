"""Works out what a reference points to from what was sent. Nothing is ever fetched."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from scheduling.fhir.documents import Entry
from scheduling.fhir.elements import Json, objects, text

BY_ID = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)/([^/?#]+)(?:/_history/[^/]+)?/?$")
BY_IDENTIFIER = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)\?identifier=([^&]+)$")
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
        named = BY_ID.search(entry.target) or BY_ID.search(entry.full_url or "")
        address = entry.full_url or ""
        return (
            text(entry.resource, "id")
            or (named[2] if named else None)
            or self._by_identifiers(entry.type, objects(entry.resource, "identifier"))
            or (address.removeprefix(UUID) if address.startswith(UUID) else None)
        )

    def follow(self, reference: Json, within: Json, expected: str | None = None) -> Target:
        address, display = text(reference, "reference") or "", text(reference, "display")
        if address.startswith("#"):
            return self._contained(address[1:], within, display)
        kind = (text(reference, "type") or "").rpartition("/")[2] or expected
        identifiers, id = objects(reference, "identifier"), None
        if named := BY_IDENTIFIER.search(address):
            system, _, value = unquote(named[2]).rpartition("|")
            kind, identifiers = named[1], [{"system": system, "value": value}]
        elif named := BY_ID.search(address):
            kind, id = named.groups()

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
    return text(identifier, "system") == NHS_NUMBER or text(identifier, "type.coding.code") == "MR"


def _may_be_stored(identifier: Json) -> bool:
    """A social security, passport or driving licence number is none of our business."""
    is_ssn = (text(identifier, "system") or "").endswith(("us-ssn", "2.16.840.1.113883.4.1"))
    return not is_ssn and text(identifier, "type.coding.code") not in ("SS", "PPN", "DL")
