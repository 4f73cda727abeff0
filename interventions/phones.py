"""A person's numbers, in the order worth trying."""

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
    """Of every merged record. The one that worked last time is first, and wrong ones are last."""
    records = sorted(patient.records(), key=lambda record: record.pk != patient.pk)
    calls = Intervention.objects.standing().filter(patient__in=records).exclude(phone="")
    tried = list(calls.values_list("phone", "result"))
    wrong = {phone for phone, result in tried if result == Result.WRONG_NUMBER}
    answered = [phone for phone, result in tried if result in (Result.REACHED, Result.CALL_BACK)]

    numbers: dict[str, Number] = {}
    for name in PHONES:
        for record in records:
            if (text := getattr(record, name)) and text not in numbers:
                worked = [text] == answered[-1:] and text not in wrong
                is_carers = name == "carer_phone"
                numbers[text] = Number(text, is_carers, record.carer_name, worked, text in wrong)
    return sorted(numbers.values(), key=lambda each: (each.is_wrong, not each.worked_last_time))
