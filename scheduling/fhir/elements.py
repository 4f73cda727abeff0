"""Reads FHIR JSON as it is really sent: an element may be absent, single, repeated or wrong."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")


def each(element: Any, path: str) -> Iterator[Any]:
    """Every value at a dotted path, through any lists. A step can have alternatives: `a|b`."""
    names, _, rest = path.partition(".")
    for name in names.split("|"):
        found = element.get(name) if isinstance(element, dict) else None
        for value in found if isinstance(found, list) else [found]:
            if rest:
                yield from each(value, rest)
            elif value is not None:
                yield value


def objects(element: Any, path: str) -> list[Json]:
    return [value for value in each(element, path) if isinstance(value, dict)]


def texts(element: Any, path: str) -> list[str]:
    values = (value for value in each(element, path) if type(value) in (str, int, float))
    # JSON can spell half a character, which is not text.
    cleaned = (str(value).strip().encode(errors="replace").decode() for value in values)
    return [value for value in cleaned if value]


def text(element: Any, *paths: str) -> str | None:
    return next((value for path in paths for value in texts(element, path)), None)


def code(element: Any, path: str) -> str:
    """FHIR's own codes are in lower case, though not every sender's are."""
    return (text(element, path) or "").lower()


def flag(element: Any, path: str) -> bool | None:
    return next((value for value in each(element, path) if isinstance(value, bool)), None)


def number(element: Any, path: str) -> float | None:
    written = text(element, path) or ""
    return float(written) if re.fullmatch(r"\d{1,9}(\.\d+)?", written) else None


def whole_date(element: Any, path: str) -> str | None:
    """FHIR allows a bare year or month, which is no use. Anything else is for ingest to judge."""
    written = text(element, path)
    return None if YEAR_OR_MONTH.fullmatch(written or "") else written


def wording(element: Any, path: str) -> str | None:
    """Of a CodeableConcept, or of R5's CodeableReference to one."""
    for concept in objects(element, path):
        for part in (concept, *objects(concept, "concept")):
            if found := text(part, "text", "coding.display", "coding.code"):
                return found
    return None


def extensions(element: Any, url_has: str) -> list[Json]:
    found = objects(element, "extension")
    return [one for one in found if url_has.lower() in (text(one, "url") or "").lower()]
