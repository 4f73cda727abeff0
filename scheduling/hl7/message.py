"""One HL7 v2 message, read by position."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import hl7

from scheduling.columns import CLEARED
from scheduling.hl7.positions import POSITION
from scheduling.ingest import Refused
from scheduling.messages.texts import as_text

LARGEST_MESSAGE_BYTES = 2**20
MOST_SEGMENTS = 2000
RESOURCE_SEGMENTS = ("AIS", "AIG", "AIL", "AIP")
TIME = re.compile(
    r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)?(\d\d)?(\.\d{1,6})?)?\s*(Z|[+-]\d{4})?", re.ASCII
)
# From MSH-18. Whatever else it says, UTF-8 or Windows-1252 is what senders really use.
CHARSET = re.compile(
    rb"MSH(.)(?:(?:(?!\1)[^\r\n])*\1){16}(?i:(?:ISO.?)?8859.(\d\d?)|(?:CP|WINDOWS).?(125\d))"
)
# Files that were joined may have a byte-order mark before a message, or no line break.
NEXT_MESSAGE = re.compile(rb"(?:\xef\xbb\xbf)?(?=MSH\|\^~[\\&])")
# For a field, the component that gives each repeat's type, and the types that are passed over.
NEVER_STORED = (5, {"SS", "SSN", "PPN", "DL"})
PASSED_OVER = {
    "PID-3": NEVER_STORED,
    "MRG-1": NEVER_STORED,
    # Maiden, birth, other and mistaken names.
    "PID-5": (7, {"M", "B", "N", "A", "BAD", "NOUSE"}),
    # Places of birth and of work, and bad addresses.
    "PID-11": (7, {"BDL", "N", "BR", "F", "B", "O", "BA"}),
}


@dataclass(frozen=True)
class Message:
    text: str
    # Field, component, repeat, escape and subcomponent, as MSH gives them.
    marks: str
    segments: tuple[Any, ...]
    charset: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > LARGEST_MESSAGE_BYTES:
            raise Refused(f"The message is over {LARGEST_MESSAGE_BYTES >> 20} MB.")
        if text.rstrip().count("\r") >= MOST_SEGMENTS:
            raise Refused(f"The message has over {MOST_SEGMENTS:,} segments.")
        if header := re.match(r"MSH([^\w\s])([^\w\s]{2,5}?)\1", text):
            marks = header[1] + header[2][:4] + "^~\\&"[len(header[2]) :]
            with suppress(hl7.ParseException, AssertionError, IndexError, ValueError):
                return cls(text, marks, tuple(hl7.parse(text)), _charset(text.encode()))
        raise Refused("This is not an HL7 v2 message: it does not start with an MSH segment.")

    def __getitem__(self, position: str) -> str:
        """The first value there, in any segment of that name and any repeat of the field."""
        _, _, component, subcomponent = _parts(position)
        values = (
            repeat(int(component or 1), int(subcomponent or 1)) for repeat in self.repeats(position)
        )
        return next(filter(None, values), "")

    def first(self, positions: list[str]) -> str:
        """HL7's null counts only if no other position has a value."""
        values = filter(None, map(self.__getitem__, positions))
        return min(values, key=lambda value: value == CLEARED, default="")

    def coded(self, positions: list[str]) -> list[str]:
        """Each code, and after it the words that go with it."""
        parts = (self[at + part] for at in positions for part in ("", *[".2"] * ("." not in at)))
        return [part for part in parts if part not in ("", CLEARED)]

    def repeats(self, position: str) -> Iterator["Repeat"]:
        name, number, _, _ = _parts(position)
        typed, unwanted = PASSED_OVER.get(field := f"{name}-{number}", (1, set()))
        every = (
            Repeat(repeat, self.marks, self.charset)
            for segment in self.segments
            if _name(segment) == name and int(number) < len(segment)
            for repeat in segment[int(number)]
        )
        wanted = (one for one in every if not unwanted or one(typed).upper() not in unwanted)
        # The parts of a name must all come from the same one.
        return islice((r for r in wanted if r(1) or r(2)), 1) if field == "PID-5" else wanted

    def as_sent(self, header_field: int) -> str:
        header = self.segments[0]
        return str(header[header_field]) if header_field < len(header) else ""

    @property
    def kind(self) -> str:
        return self["MSH-9"][:3].upper()

    @property
    def event(self) -> str:
        return (self["MSH-9.2"] or self["EVN-1"]).upper()

    @property
    def is_test(self) -> bool:
        """Sent in training or debugging mode."""
        return self["MSH-11"].upper() in ("T", "D")

    def each(self, name: str) -> list[Self]:
        return [replace(self, segments=(one,)) for one in self.segments if _name(one) == name]

    def without_deleted_resources(self) -> Self:
        """On a move, a group or segment marked for deletion holds the old time and place."""
        kept, in_deleted_group = [], False
        for segment in self.segments:
            name, is_deleted = _name(segment), len(segment) > 2 and str(segment[2]) == "D"
            in_deleted_group = is_deleted if name == "RGS" else in_deleted_group
            if name not in RESOURCE_SEGMENTS or not (is_deleted or in_deleted_group):
                kept.append(segment)
        return replace(self, segments=tuple(kept))

    def by_patient(self) -> list[Self]:
        """The header with each PID and the segments that follow it."""
        starts = [at for at, segment in enumerate(self.segments) if _name(segment) == "PID"]
        return [
            replace(self, segments=(*self.segments[: starts[0]], *self.segments[start:end]))
            for start, end in zip(starts, [*starts[1:], None], strict=False)
        ]


@dataclass(frozen=True)
class Repeat:
    parts: Any
    marks: str
    charset: str | None

    def __call__(self, component: int, subcomponent: int = 1) -> str:
        part = self.parts
        for number in (component, subcomponent):
            parts = [part] if isinstance(part, str) else part
            part = parts[number - 1] if number <= len(parts) else ""
        return _unescaped(str(part), self.marks, self.charset).strip()


def split_messages(content: bytes) -> Iterator[str]:
    """Whatever ends the segments, and with or without batch headers or MLLP's framing."""
    for part in NEXT_MESSAGE.split(content):
        yield from _split_text(as_text(part, _charset(part)))


def _charset(content: bytes) -> str | None:
    if not (found := CHARSET.search(content[:2000])):
        return None
    return f"iso-8859-{found[2].decode()}" if found[2] else f"cp{found[3].decode()}"


def _split_text(text: str) -> Iterator[str]:
    segments: list[str] = []
    for found in re.finditer(r"[^\r\n\x0b\x1a\x1c\ufeff]+", text):
        if (line := found[0].strip()).startswith("MSH") and segments:
            yield "\r".join(segments)
            segments = []
        if line and line[:3] not in ("FHS", "FTS", "BHS", "BTS"):
            segments.append(line)
    if segments:
        yield "\r".join(segments)


def iso_time(written: str) -> str:
    """Anything that is not an HL7 time is left for ingest to read or to complain of."""
    if not (found := TIME.fullmatch(written)):
        return written
    year, month, day, hour, minute, second, fraction, offset = found.groups("")
    time = f"T{hour}:{minute or '00'}:{second or '00'}{fraction}{offset}" if hour else ""
    return f"{year}-{month}-{day}{time}"


def _parts(position: str) -> tuple[str, ...]:
    return found.groups("") if (found := POSITION.fullmatch(position)) else ("", "0", "", "")


def _name(segment: Any) -> str:
    return str(segment[0])


def _unescaped(text: str, marks: str, charset: str | None) -> str:
    # Not the library's own, which logs the patient's data when a sequence is unknown.
    if (escape := marks[3]) not in text:
        return text
    plain = dict(zip("FSRET", marks, strict=True))

    def meaning(found: re.Match[str]) -> str:
        if not found[2]:
            return plain.get(found[1], " " if found[1].startswith(".") else "")
        with suppress(Refused):
            return as_text(bytes.fromhex(found[2]), charset)
        return found[0]  # As with any sequence that means nothing.

    sequence = r"([FSRETHN]|X((?:[0-9A-Fa-f]{2})+)|\.[a-z]{2}\d*)"
    return re.sub(re.escape(escape) + sequence + re.escape(escape), meaning, text)
