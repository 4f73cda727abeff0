"""Remembers the ids of what has gone, without keeping them."""

from collections.abc import Collection, Iterable
from typing import Literal

from django.db.models import QuerySet

from scheduling.bulk import Among
from scheduling.digests import digesters
from scheduling.models import Tombstone

Kind = Literal["patient", "visit"]
# A source's number here, and its own id for a patient or visit.
SourceId = tuple[int, str]


def bury(kind: Kind, ids: Iterable[SourceId], erasure: int | None = None) -> None:
    digest = digesters()[0]
    Tombstone.objects.bulk_create(
        Tombstone(source_id=source, digest=digest(_spelling(kind, source, id)), erasure=erasure)
        for source, id in ids
    )


def stones_of(kind: Kind, source: int, id: str) -> QuerySet[Tombstone]:
    return Tombstone.objects.filter(digest__in=_by_digest(kind, source, [id]))


def buried(kind: Kind, source: int, ids: Collection[str], among: QuerySet[Tombstone]) -> set[str]:
    by_digest = _by_digest(kind, source, ids)
    found = among.filter(Among("digest", by_digest)).values_list("digest", flat=True)
    return {by_digest[digest] for digest in found} if ids else set()


def _by_digest(kind: Kind, source: int, ids: Collection[str]) -> dict[str, str]:
    return {digest(_spelling(kind, source, id)): id for digest in digesters() for id in ids}


def _spelling(kind: Kind, source: int, id: str) -> str:
    return f"{kind}:{source}:{id}"
