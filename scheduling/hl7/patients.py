"""The patient in a message, as standard columns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from scheduling.columns import CLEARED, COLUMNS, PATIENT_DETAILS
from scheduling.hl7.message import Message, Repeat, iso_time
from scheduling.kinds import PATIENTS
from scheduling.messages.delivering import Record

Positions = Mapping[str, list[str]]
TYPES = {column.name: column.kind for column in COLUMNS}
# NK1-3's codes for a parent, guardian or carer. Next of kin are not rung about appointments.
CARERS = {"MTH", "FTH", "PAR", "GRD", "CGV"}
# A year, a month, or a word for unknown.
NO_WHOLE_DATE = re.compile(r"\d{0,6}|\D+")
# Not the zeros, or the first or last day of their calendar, that some systems put for the living.
DIED = re.compile(r"(?!1900)(19|20)\d\d|Y$")
RECORD_NUMBERS = ("MR", "MRN", "NH", "NHS")


def read_update(message: Message, positions: Positions) -> Iterator[Record]:
    for one in message.by_patient():
        yield Record(PATIENTS, patient_of(one, positions) | {"updated_at": sent_at(message)})


def read_merges(message: Message, positions: Positions) -> Iterator[Record]:
    for one in message.by_patient():
        survivor = patient_of(one, positions)
        # Of several old ids, the one from the authority that issued the new id.
        authority = next((r(4) for r in one.repeats("PID-3") if r(1) == survivor["patient_id"]), "")
        old = sorted(one.repeats("MRG-1"), key=lambda repeat: repeat(4) != authority)
        duplicate = next(filter(None, (repeat(1) for repeat in old)), "") or one["MRG-4"]
        if not duplicate or not survivor["patient_id"]:
            yield Record.unusable(
                "A merge needs the old id in MRG-1 and the new in PID-3.", PATIENTS
            )
            continue
        yield Record(PATIENTS, survivor | {"updated_at": sent_at(message)})
        yield Record(PATIENTS, {"patient_id": duplicate, "merged_into": survivor["patient_id"]})


def sent_at(message: Message) -> str:
    return iso_time(message["MSH-7"])


def at_positions(message: Message, positions: Positions, names: Any) -> dict[str, Any]:
    """Only text can be taken away, so elsewhere HL7's null is as good as nothing."""
    values = {}
    for name in names:
        if name in positions and (value := message.first(positions[name])):
            is_text = TYPES[name] in ("text", "id") and name in PATIENT_DETAILS
            if value != CLEARED or is_text:
                values[name] = iso_time(value) if TYPES[name] in ("time", "date") else value
    return values


def patient_of(message: Message, positions: Positions) -> dict[str, Any]:
    numbers = [
        repeat(1) for repeat in message.repeats("PID-3") if repeat(5).upper() in RECORD_NUMBERS
    ]
    values = {
        "patient_id": None,
        "record_number": next(filter(None, numbers), None),
        **_contacts(message),
        **_carer(message),
        **at_positions(message, positions, ["patient_id", *PATIENT_DETAILS]),
    }
    if NO_WHOLE_DATE.fullmatch(values.get("birth_date", "")):
        values.pop("birth_date", None)
    if values.get("deceased", "").upper() in ("U", "UNK"):
        del values["deceased"]
    if DIED.match(message["PID-29"]):
        values["deceased"] = "Y"
    return values


def _contacts(message: Message) -> dict[str, str]:
    if message["PID-13"] == CLEARED and message["PID-14"] in ("", CLEARED):
        return dict.fromkeys(["phone", "other_phone"], CLEARED)
    points = [*message.repeats("PID-13"), *message.repeats("PID-14")]
    mobile_first = sorted(points, key=lambda point: not _is_mobile(point))
    phones = dict.fromkeys(filter(None, map(_phone, mobile_first)))
    emails = [text for point in points for text in (point(4), point(1)) if "@" in text]
    return dict(zip(["phone", "other_phone"], phones, strict=False)) | dict(
        zip(["email"], emails, strict=False)
    )


def _is_mobile(point: Repeat) -> bool:
    return any(point(part).upper() in ("CP", "MOBILE", "CELL") for part in (2, 3, 4))


def _phone(point: Repeat) -> str:
    if point(3).upper() in ("FX", "INTERNET", "X.400") or point(2).upper() == "NET":
        return ""
    country = f"+{point(5).lstrip('+')}" if point(5) else ""
    in_parts = " ".join(filter(None, [country, point(6), point(7)])) if point(7) else ""
    written = (point(1), point(12), in_parts)
    return next((text for text in written if "@" not in text and any(map(str.isdigit, text))), "")


def _carer(message: Message) -> dict[str, str]:
    for kin in message.each("NK1"):
        if kin["NK1-3"].upper() in CARERS:
            phones = map(_phone, kin.repeats("NK1-5"))
            name = f"{kin['NK1-2.2']} {kin['NK1-2.1']}".strip()
            return {"carer_name": name, "carer_phone": next(filter(None, phones), "")}
    return {}
