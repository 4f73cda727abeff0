"""A person's numbers, in the order worth trying."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from interventions.models import Intervention
from scheduling.models import Patient
from scheduling.models.patients import PHONES

Result = Intervention.Result


@dataclass(frozen=True)
class Number:
    text: str
    is_carers: bool
    carer_name: str
    worked_last_time: bool
    is_wrong: bool


def numbers_of(patient: Patient) -> list[Number]:
    return numbers_by_person([patient])[patient.person_id]


def numbers_by_person(patients: Iterable[Patient]) -> dict[int, list[Number]]:
    """Of every merged record. The one that worked last time is first, and wrong ones are last."""
    everyone = Patient.objects.of_people(patient.person_id for patient in patients)
    records, tried = defaultdict(list), defaultdict(list)
    for record in sorted(everyone, key=lambda record: (record.pk != record.person_id, record.pk)):
        records[record.person_id].append(record)
    calls = Intervention.objects.standing().filter(patient__in=everyone).exclude(phone="")
    for survivor, patient, phone, result in calls.values_list(
        "patient__survivor", "patient", "phone", "result"
    ):
        tried[survivor or patient].append((phone, result))
    return {person: _ordered(theirs, tried[person]) for person, theirs in records.items()}


def _ordered(records: list[Patient], tried: list[tuple[str, str]]) -> list[Number]:
    answered = [phone for phone, result in tried if result in (Result.REACHED, Result.CALL_BACK)]
    wrong = {phone for phone, result in tried if result == Result.WRONG_NUMBER}
    numbers: dict[str, Number] = {}
    for name in PHONES:
        for record in records:
            if (text := getattr(record, name)) and text not in numbers:
                worked = [text] == answered[-1:] and text not in wrong
                is_carers = name == "carer_phone"
                numbers[text] = Number(text, is_carers, record.carer_name, worked, text in wrong)
    return sorted(numbers.values(), key=lambda each: (each.is_wrong, not each.worked_last_time))
