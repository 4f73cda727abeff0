"""Work items as a partner sees them: from its own records, even where a merge joins others."""

from collections.abc import Sequence
from typing import Any

from interventions.phones import numbers_by_person
from interventions.worklists import Entry, ListedVisit
from risk.api.telling import tell
from scheduling.models import ApiKey, Patient
from scheduling.models.patients import PHONES

DETAILS = ("given_name", "family_name", "birth_date", "language", "carer_name")


def is_theirs(entry: Entry, key: ApiKey) -> bool:
    """One call settles the whole item, so it takes access to all of its visits, as for staff."""
    return bool(entry.visits) and all(key.allows(visit.appointment) for visit in entry.visits)


def described(entries: Sequence[Entry], key: ApiKey) -> list[dict[str, Any]]:
    """For entries that are the key's, and have a visit to call about."""
    visits = [visit for entry in entries for visit in entry.to_call_about]
    records = Patient.objects.in_bulk({visit.appointment.patient_id for visit in visits})
    scored = [(v.score, records[v.appointment.patient_id]) for v in visits if v.score]
    told = tell([score for score, _ in scored], [patient for _, patient in scored])
    scores = {score.pk: said for (score, _), said in zip(scored, told, strict=True)}
    phones = phones_by_person([entry.item.patient for entry in entries], key)

    def item(entry: Entry) -> dict[str, Any]:
        # The item's own patient is the record that survived, which may be another source's.
        patient = records[entry.lead.appointment.patient_id]
        return {
            **_progress(entry),
            "patient": _patient(patient, phones[patient.person_id]),
            "visits": [_visit(visit, scores) for visit in entry.to_call_about],
        }

    return [item(entry) for entry in entries]


def phones_by_person(patients: Sequence[Patient], key: ApiKey) -> dict[int, list[dict[str, Any]]]:
    theirs = key.records().of_people(patient.person_id for patient in patients)
    known = {(each.person_id, getattr(each, name)) for each in theirs for name in PHONES}
    return {
        person: [
            {"number": number.text, "is_carers": number.is_carers}
            for number in numbers
            if (person, number.text) in known and not number.is_wrong
        ]
        for person, numbers in numbers_by_person(patients).items()
    }


def _progress(entry: Entry) -> dict[str, Any]:
    item = entry.item
    return {
        "work_item": item.pk,
        "queue": entry.queue,
        "state": "being_called" if item.caller else "resting" if item.is_resting else "ready",
        "attempts": item.attempts,
        "retry_at": item.retry_at,
        "claimed_until": item.claimed_until if item.caller else None,
    }


def _patient(patient: Patient, phones: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "patient_id": patient.external_id if patient.has_own_id else None,
        **{name: getattr(patient, name) or None for name in DETAILS},
        "interpreter": patient.interpreter,
        "phones": phones,
    }


def _visit(listed: ListedVisit, scores: dict[int, dict[str, Any]]) -> dict[str, Any]:
    visit = listed.appointment
    return {
        "appointment_id": visit.external_id,
        "clinic_name": visit.clinic.name,
        "start": (visit.local(visit.start) if visit.start else visit.day).isoformat(),
        "score": listed.score and scores[listed.score.pk],
    }
