"""How many parts a text is sent, and charged, as. The alphabets are those of 3GPP TS 23.038."""

from dataclasses import dataclass

GSM = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
# Each of these takes the room of two.
GSM_EXTENDED = frozenset("\f^{}\\[~]|€")
# The room in a text of one segment, and in each segment of a longer one.
ROOM = {"GSM-7": (160, 153), "UCS-2": (70, 67)}


@dataclass(frozen=True)
class Size:
    encoding: str
    units: int
    segments: int
    # Those that keep it from being GSM-7.
    costly: str


def measure(text: str) -> Size:
    costly = "".join(sorted(set(text) - GSM - GSM_EXTENDED))
    if costly:
        encoding, widths = "UCS-2", [1 + (ord(letter) > 0xFFFF) for letter in text]
    else:
        encoding, widths = "GSM-7", [1 + (letter in GSM_EXTENDED) for letter in text]
    alone, each = ROOM[encoding]
    segments = 1 if sum(widths) <= alone else _parts(widths, each)
    return Size(encoding, sum(widths), segments, costly)


def _parts(widths: list[int], room: int) -> int:
    """A character of two units is never split between segments."""
    parts, used = 1, 0
    for width in widths:
        if used + width > room:
            parts, used = parts + 1, 0
        used += width
    return parts
