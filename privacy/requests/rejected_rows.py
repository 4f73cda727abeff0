"""Finds a patient among rejected rows, which are linked to nobody and may be garbled."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from privacy.requests.person import Person
from scheduling import bulk
from scheduling.models import Appointment, Patient, Rejection

BLOCK_ROWS = 100_000


class Found(NamedTuple):
    # Those with one of their ids in the right column.
    certain: list[int]
    # Those that name no other patient whom we hold, and have this one's details somewhere.
    likely: list[int]


def rejected_rows_of(person: Person) -> Found:
    found = Found([], [])
    for pk, source, is_held, row in _mentioning(person):
        patient, visit = row.get("patient_id"), row.get("appointment_id")
        is_their_visit = (source, visit) in person.visit_ids
        if (source, patient) in person.ids or (is_their_visit and not patient):
            found.certain.append(pk)
        elif (source, row.get("merged_into")) in person.ids or (
            (is_their_visit or _has_their_details(row, person))
            and not _is_anothers(source, patient, visit, is_held)
        ):
            found.likely.append(pk)
    return found


def _mentioning(person: Person) -> Iterator[tuple[int, int, bool, dict[str, Any]]]:
    """A quick sift, by whole cells."""
    cells = {id for _source, id in person.ids | person.visit_ids} | person.clues
    cells |= {record.family_name for record in person.records} - {""}
    spellings = [json.dumps(cell.lower(), ensure_ascii=False) for cell in cells]
    mentions = pl.col("row").str.to_lowercase().str.contains_any(spellings)
    has_their_visit = pl.col("external_id").is_in([id for _source, id in person.visit_ids])
    ids = bulk.read(Rejection.objects.all(), "id")["id"].sort()
    for first in range(0, len(ids), BLOCK_ROWS):
        block = ids.slice(first, BLOCK_ROWS)
        rows = Rejection.objects.filter(pk__range=(block[0], block[-1]))
        read = bulk.read(rows, "id", "batch__source", "is_held", "row", "external_id")
        for pk, source, is_held, row, visit in read.filter(mentions | has_their_visit).iter_rows():
            yield (
                pk,
                source,
                is_held,
                json.loads(row) | ({"appointment_id": visit} if visit else {}),
            )


def _has_their_details(row: dict[str, Any], person: Person) -> bool:
    cells = {str(cell).lower() for cell in row.values() if cell}
    names = ({each.given_name.lower(), each.family_name.lower()} for each in person.records)
    return bool(cells & person.clues) or any(name <= cells for name in names)


def _is_anothers(source: int, patient: str | None, visit: str | None, is_held: bool) -> bool:
    """Of a row whose ids are not theirs. One that is held was readable, so is believed."""
    if patient:
        known = Patient.objects.filter(source=source, external_id=patient, has_own_id=True)
        return is_held or known.exists()
    return bool(visit) and Appointment.objects.filter(source=source, external_id=visit).exists()
