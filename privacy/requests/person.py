"""Who a request is about, and what they are known by."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from django.db.models import Q, QuerySet

from interventions.messages.recipients import mobiles_in
from interventions.models import Message
from interventions.models.messages import MessageQuerySet
from scheduling.models import Appointment, Clinic, Patient, Source
from scheduling.models.patients import PHONES
from scheduling.search import find_patients
from scheduling.tombstones import SourceId

# Anything shorter would be found in other people's text by chance.
SHORTEST_CLUE = 5


@dataclass
class Person:
    """All of a patient's merged records. One whose every row was rejected has only an id."""

    records: list[Patient]
    ids: set[SourceId]

    @classmethod
    def of(cls, patient: Patient) -> Self:
        records = list(patient.records().select_related("source").order_by("pk"))
        return cls(records, {(r.source_id, r.external_id) for r in records if r.has_own_id})

    @classmethod
    def known_to(cls, source: Source, id: str) -> Self:
        """By their patient id or, for a visit that names no patient, by its appointment id."""
        named = Patient.objects.filter(source=source, external_id=id)
        patient = named.order_by("-has_own_id").first()
        return cls.of(patient) if patient else cls([], {(source.pk, id)})

    def afresh(self) -> Self:
        """With any record that has been merged in since."""
        patient = Patient.objects.filter(pk__in=self.numbers).first()
        return self.of(patient) if patient else type(self)([], self.ids)

    def __str__(self) -> str:
        survivor = next((each for each in self.records if not each.survivor_id), None)
        return str(survivor or Patient(external_id=min(self.ids)[1]))

    @property
    def numbers(self) -> list[int]:
        return [record.pk for record in self.records]

    @property
    def sources(self) -> set[int]:
        return {source for source, _id in self.ids} | {each.source_id for each in self.records}

    @cached_property
    def visit_ids(self) -> set[SourceId]:
        visits = Appointment.objects.filter(patient__in=self.numbers)
        return set(visits.values_list("source", "external_id"))

    @cached_property
    def addresses(self) -> set[str]:
        """The numbers and e-mail addresses, past and present, that no other patient has."""
        countries = set(Clinic.objects.values_list("country", flat=True))
        phones = [getattr(record, name) for record in self.records for name in PHONES]
        found = {one for phone in phones for at in countries for one in mobiles_in(phone, at)}
        found |= {record.email.lower() for record in self.records}
        found |= set(self._messages(theirs=True).values_list("address", flat=True))
        return {address for address in found if address and not self._is_shared(address)}

    @cached_property
    def clues(self) -> set[str]:
        """In lower case, whatever would pick them out from other patients in a text."""
        found = {id for _source, id in self.ids} | self.addresses
        for record in self.records:
            found.add(record.record_number)
            if record.given_name and record.family_name:
                found.add(f"{record.given_name} {record.family_name}")
        return {clue.lower() for clue in found if len(clue) >= SHORTEST_CLUE}

    def quoted_in(self, field: str) -> Q:
        """Not as part of a longer number, such as a date or another patient's id."""
        pattern = rf"(^|\D)({'|'.join(map(re.escape, sorted(self.clues)))})(\D|$)"
        return Q(**{f"{field}__iregex": pattern}) if self.clues else Q(pk__in=[])

    def _messages(self, *, theirs: bool) -> MessageQuerySet:
        is_theirs = Q(patient__in=self.numbers)
        return Message.objects.filter(is_theirs if theirs else ~is_theirs)

    def _is_shared(self, address: str) -> bool:
        others: QuerySet[Patient] = Patient.objects.exclude(pk__in=self.numbers)
        if "@" in address:
            others = others.filter(email__iexact=address)
        else:
            others = find_patients(address, others)
        return others.exists() or self._messages(theirs=False).filter(address=address).exists()
