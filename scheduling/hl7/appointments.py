"""An SIU message as standard columns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from scheduling.columns import NAMES, PATIENT_DETAILS
from scheduling.hl7.message import Message, iso_time
from scheduling.hl7.patients import Positions, at_positions, patient_of, sent_at
from scheduling.kinds import APPOINTMENTS
from scheduling.messages.delivering import Record
from scheduling.messages.meanings import (
    first_believable,
    minutes_between,
)
from scheduling.statuses import (
    ABSENT,
    BOOKED,
    CALLED_OFF,
    RESCHEDULED,
    Status,
    given_its_reason,
    status_key,
    status_of,
)

EVENTS = ("S12", "S13", "S14", "S15", "S16", "S17", "S26")
# Table 0278 and what senders add to it. `Confirmed` is the clinic's word, not the patient's.
STATUSES = {
    **dict.fromkeys(["confirmed", "overbook"], "booked"),
    **dict.fromkeys(["arrived", "checked in", "checked out", "started", "complete"], "attended"),
    **dict.fromkeys(["dc", "discontinued"], "cancelled"),
    "deleted": "entered_in_error",
}
CANCELLED = Status.CANCELLED.value
NOT_VISITS = ("blocked", "waitlist")
ENDS = {"TQ1-7": "TQ1-8", "SCH-11.4": "SCH-11.5", "SCH-11.1": "SCH-11.2"}
LENGTHS = [
    ("TQ1-13.1", "TQ1-13.2"),
    ("TQ1-6.1", "TQ1-6.2"),
    ("SCH-9", "SCH-10"),
    ("AIS-7", "AIS-8"),
]
UNIT_MINUTES = {"s": 1 / 60, "m": 1, "h": 60}
# With no unit the standard means seconds, but senders that write 30 mean minutes.
FEWEST_SECONDS = 300
OF_THE_VISIT = [name for name in NAMES if name not in (*PATIENT_DETAILS, "patient_id")]


def read_visit(
    message: Message, positions: Positions, meanings: Mapping[str, str]
) -> Iterator[Record]:
    patients = message.by_patient()
    message, event = message.without_deleted_resources(), message.event
    start = _place_of_start(message, positions["start"])
    values = {
        "updated_at": sent_at(message),
        "duration_minutes": _minutes(message, start),
        "walk_in": True if message["SCH-7"].upper() == "WALKIN" else None,
        **at_positions(message, {**positions, "start": [start]}, OF_THE_VISIT),
        **(patient_of(patients[0], positions) if patients else {}),
        "provider": _provider(message, positions["provider"]),
    }
    values.pop("status", None)
    said = message.coded([at for at in positions["status"] if message.coded([at])][:1])
    known = (each for each in said if status_key(each) in (*meanings, *NOT_VISITS))
    written = next(known, said[0] if said else "")
    if not values.get("appointment_id"):
        where = " or ".join(positions["appointment_id"])
        yield Record.unusable(f"The message has no appointment id in {where}.", **values)
    elif len({patient_of(each, positions)["patient_id"] for each in patients}) > 1:
        yield Record.unusable("The message is for several patients. Send one for each.", **values)
    elif status_key(written) in NOT_VISITS and status_key(written) not in meanings:
        yield Record.skipped(f"A slot that is {written} is not a visit.")
    else:
        status = _status(event, meanings.get(status_key(written), written))
        # On a cancellation, a status that we don't know may be its reason.
        unknown = [] if status_key(written) in meanings else said
        reasons = [*message.coded(positions["reason"]), *unknown]
        status = given_its_reason(status, reasons, meanings)
        yield Record(
            APPOINTMENTS, _dates(event, status, values, positions) | values | {"status": status}
        )


def _status(event: str, said: str) -> str:
    """The event outranks the status field, which is often left as it was."""
    if event == "S17":
        return Status.ENTERED_IN_ERROR
    if event == "S26":
        return said if status_of(said) in ABSENT else Status.NO_SHOW
    if event in ("S15", "S16"):
        # Some systems record a no-show by cancelling the visit.
        return said if status_of(said) in (*ABSENT, *CALLED_OFF, Status.LEFT_UNSEEN) else CANCELLED
    if event == "S13" and status_of(said) == RESCHEDULED:
        return BOOKED
    return said or (BOOKED if event in ("S12", "S13") else "")


def _dates(event: str, status: str, values: dict, positions: Positions) -> dict[str, Any]:
    """HL7 has no field for when a visit was booked or changed, but the message was sent then.

    One sent after the visit is taken for a backload, whose time says nothing.
    """
    sent = values["updated_at"]
    if sent[:10] > values.get("start", sent)[:10]:
        return {}
    if event == "S12":
        return {} if "booked_at" in positions else {"booked_at": sent}
    is_change = event == "S13" or (event in ("S15", "S16") and status_of(status) in CALLED_OFF)
    return {"changed_at": sent} if is_change and "changed_at" not in positions else {}


def _provider(message: Message, positions: list[str]) -> str | None:
    """By name where a whole field is given and has one, since callers see it."""
    for position in positions:
        names = (f"{one(3)} {one(2)}".strip() or one(1) for one in message.repeats(position))
        for found in [message[position]] if "." in position else names:
            if found := found.strip('" '):
                return found
    return None


def _place_of_start(message: Message, positions: list[str]) -> str:
    """The first with a date, unless a later one adds the time of day. Else any to complain of."""
    # Some senders put the time where the standard has a quantity.
    times = {at: iso_time(message[at]) for at in (*positions, "SCH-11.1")}
    if not (dated := [at for at, time in times.items() if re.match(r"\d{4}-\d\d-\d\d", time)]):
        return next((at for at in positions if times[at]), "")
    return next((at for at in dated if times[at].startswith(times[dated[0]][:10] + "T")), dated[0])


def _minutes(message: Message, start: str) -> int | None:
    span = minutes_between(iso_time(message[start]), iso_time(message[ENDS.get(start, "")]))
    stated = (_in_minutes(message[amount], message[unit]) for amount, unit in LENGTHS)
    return first_believable(span, *stated, _in_minutes(message["SCH-11.3"], ""))


def _in_minutes(amount: str, unit: str) -> float | None:
    if not (found := re.fullmatch(r"([smh]?)(\d{1,6}(?:\.\d+)?) *([a-z]*)", amount.lower())):
        return None
    number, unit = float(found[2]), (found[1] or found[3] or unit.lower())[:1]
    return number * UNIT_MINUTES.get(unit or ("s" if number >= FEWEST_SECONDS else "m"), 0)
