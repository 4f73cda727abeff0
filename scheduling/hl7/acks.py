"""Acknowledgements, in the mode that each message asks for."""

import re
from uuid import uuid4

from django.utils import timezone

from scheduling.hl7.message import Message
from scheduling.hl7.receiving import Reception

# Stands in for a message that could not be read.
UNREADABLE = Message.parse("MSH|^~\\&|||||||||P|2.5")
# From HL7's table 0357.
MALFORMED, BAD_VALUE = ("100", "Segment sequence error"), ("102", "Data type error")
WRONG_TYPE, OUR_FAULT = ("200", "Unsupported message type"), ("207", "Application internal error")


def acknowledge(reception: Reception) -> str | None:
    """Nothing, if the sender asked for none. One that is held for review has been accepted."""
    if not (message := reception.message):
        return refuse(None, MALFORMED, reception.failure or "")
    if message.kind not in ("SIU", "ADT"):
        return refuse(message, WRONG_TYPE, "Send SIU and ADT messages only.")
    if reception.failure:
        return _ack(message, "E", reception.failure, BAD_VALUE)
    return _ack(message, "A", next((r.cause for r in reception.records if r.cause), ""))


def refuse(message: Message | None, error: tuple[str, str], why: str) -> str | None:
    return _ack(message or UNREADABLE, "R", why, error)


def _ack(
    message: Message, verdict: str, why: str, error: tuple[str, str] | None = None
) -> str | None:
    if not (level := _level(message, succeeded=verdict == "A")):
        return None
    field, component, _, _, subcomponent = list(message.marks)
    sent, said = message.as_sent, _escaped(why, message.marks)
    now = timezone.now().strftime("%Y%m%d%H%M%S%z")
    kind = component.join(["ACK", _escaped(message.event, message.marks), "ACK"])
    segments = [
        ["MSH", message.marks[1:], sent(5), sent(6), sent(3), sent(4), now, "", kind],
        [
            "MSA",
            level + verdict,
            sent(10),
            said[:80].rpartition(" ")[0] if len(said) > 80 else said,
        ],
    ]
    segments[0] += [uuid4().hex[:20], sent(11) or "P", sent(12) or "2.5"]
    if error:
        # ERR-1 is read up to version 2.4, and the rest from 2.5.
        coded = [*error, "HL70357"]
        old = component * 3 + subcomponent.join(coded)
        segments.append(["ERR", old, "", component.join(coded), "E", "", "", "", said])
    return "".join(field.join(segment).rstrip(field) + "\r" for segment in segments)


def _level(message: Message, succeeded: bool) -> str | None:
    """C for an accept acknowledgement and A for the application's. We send one at most."""
    accept, application = message["MSH-15"], message["MSH-16"]
    wanted = ("AL", "SU" if succeeded else "ER")
    if accept in wanted:
        return "C"
    return (
        "A" if application in wanted or not (application or accept in ("ER", "SU", "NE")) else None
    )


def _escaped(text: str, marks: str) -> str:
    """In ASCII, which every sender reads."""
    plain = re.sub(r"[^ -~]", "?", re.sub("[“”]", "'", text))
    codes = {
        ord(mark): f"{marks[3]}{code}{marks[3]}" for mark, code in zip(marks, "FSRET", strict=True)
    }
    return plain.translate(codes)
