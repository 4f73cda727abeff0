"""A FHIR Patient as standard columns."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from scheduling.fhir.documents import Entry
from scheduling.fhir.elements import (
    Json,
    code,
    extensions,
    flag,
    number,
    objects,
    text,
    texts,
    whole_date,
    wording,
)
from scheduling.fhir.references import References, is_record_number
from scheduling.kinds import PATIENTS
from scheduling.messages.delivering import Record

# Not next of kin or an emergency contact, who have no part in the patient's appointments.
CARERS = {"GUARD", "GUARDIAN", "CAREGIVER", "PRN", "MTH", "FTH", "PARENT", "HPOWATT"}


def read_patient(entry: Entry, references: References) -> Iterator[Record]:
    patient, id = entry.resource, references.id_of(entry)
    if not id:
        yield Record.unusable("The Patient has no id or identifier.", PATIENTS)
        return
    values = {"patient_id": id, "updated_at": text(patient, "meta.lastUpdated"), **details(patient)}
    yield (record := Record(PATIENTS, values))
    for link in objects(patient, "link"):
        others = (references.follow(o, patient, "Patient") for o in objects(link, "other"))
        if other := next((each.id for each in others if each.type == "Patient"), None):
            if code(link, "type") in ("replaced-by", "replace"):
                record.values["merged_into"] = other
            elif code(link, "type") == "replaces":
                yield Record(PATIENTS, {"patient_id": other, "merged_into": id})


def read_linkage(entry: Entry, references: References) -> Iterator[Record]:
    """An `alternate` record is still in use, so only a `historical` one is merged."""
    linked = [
        (code(item, "type"), target.id)
        for item in objects(entry.resource, "item")
        for reference in objects(item, "resource")
        if (target := references.follow(reference, entry.resource)).type == "Patient" and target.id
    ]
    survivor = next((id for role, id in linked if role == "source"), None)
    duplicates = [id for role, id in linked if role == "historical"]
    if not survivor or not duplicates or flag(entry.resource, "active") is False:
        yield Record.skipped("The Linkage does not replace one patient's record with another.")
        return
    for id in duplicates:
        yield Record(PATIENTS, {"patient_id": id, "merged_into": survivor})


def details(patient: Json) -> dict[str, Any]:
    contacts = objects(patient, "contact")
    own = [patient, *(each for each in contacts if "ONESELF" in _relationships(each))]
    carer = next((each for each in contacts if CARERS & _relationships(each)), {})
    phones = _telecom(own, "phone", "sms")
    name = _preferred(objects(patient, "name"), "official", "usual")
    numbers = [each for each in objects(patient, "identifier") if is_record_number(each)]
    spoken = sorted(objects(patient, "communication"), key=lambda c: not flag(c, "preferred"))
    return {
        "record_number": text({"all": numbers}, "all.value"),
        "given_name": text(name, "given"),
        "family_name": " ".join(texts(name, "family"))
        or (None if "given" in name else text(name, "text")),
        "birth_date": whole_date(patient, "birthDate"),
        "sex": text(patient, "gender"),
        **dict(zip(["phone", "other_phone"], phones, strict=False)),
        "email": next(iter(_telecom(own, "email")), None),
        "carer_name": person_name(carer),
        "carer_phone": next(iter(_telecom([carer], "phone", "sms")), None),
        "language": wording({"all": spoken}, "all.language"),
        "interpreter": _needs_interpreter(patient),
        "postcode": text(_preferred(objects(patient, "address"), "home"), "postalCode"),
        "ethnicity": _ethnicity(patient),
        "deceased": _has_died(patient),
    }


def person_name(person: Json | None) -> str | None:
    name = _preferred(objects(person, "name"), "official", "usual")
    parts = [*texts(name, "given")[:1], *texts(name, "family")]
    return " ".join(parts) or text(name, "text")


def _has_died(patient: Json) -> bool | None:
    """Aidbox's own format nests the choice."""
    if text(patient, "deceasedDateTime", "deceased.dateTime"):
        return True
    return flag(patient, "deceased.boolean") or flag(patient, "deceasedBoolean|deceased")


def _relationships(contact: Json) -> set[str]:
    return set(map(str.upper, texts(contact, "relationship.coding.code")))


def _is_current(element: Json) -> bool:
    ended = re.match(r"\d{4}(-\d\d){0,2}", text(element, "period.end") or "")
    is_old = code(element, "use") in ("old", "maiden")
    return not is_old and not (ended and ended[0] < str(timezone.localdate())[: ended.end()])


def _preferred(elements: list[Json], *uses: str) -> Json:
    current = list(filter(_is_current, elements))
    return next(
        (e for use in uses for e in current if code(e, "use") == use), current[0] if current else {}
    )


def _telecom(owners: list[Json], *systems: str) -> list[str]:
    """A mobile first and a work number last, whatever their rank."""

    def order(point: Json) -> tuple[bool, bool, float]:
        is_mobile = code(point, "use") == "mobile" or code(point, "system") == "sms"
        return not is_mobile, code(point, "use") == "work", number(point, "rank") or 99

    points = [
        point
        for point in objects({"all": owners}, "all.telecom")
        if code(point, "system") in systems and _is_current(point)
    ]
    return list(dict.fromkeys(texts({"all": sorted(points, key=order)}, "all.value")))


def _needs_interpreter(patient: Json) -> bool | None:
    # The UK's profiles put it inside an extension about communication.
    holders = [patient, *objects(patient, "extension"), *objects(patient, "communication")]
    found = [one for holder in holders for one in extensions(holder, "interpreterRequired")]
    return flag({"all": found}, "all.valueBoolean")


def _ethnicity(patient: Json) -> str | None:
    found = {"all": [*extensions(patient, "EthnicCategory"), *extensions(patient, "us-core-race")]}
    return wording(found, "all.valueCodeableConcept") or text(
        found, "all.extension.valueCoding.display"
    )
