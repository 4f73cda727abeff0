"""Ways to spoil a valid sample while keeping enough of its shape to get past the first check."""

import os
import re
from copy import deepcopy

from hypothesis import settings
from hypothesis import strategies as st

EFFORT = int(os.environ.get("FUZZ", "1"))

TEXTS = [
    *("", " ", "\0", "a\0b", "\r\n", "\x1a", "\x7f", "\ufeff", "\u202e", "é", "İß", "🙂", "\ufdfa"),
    *("x" * 200, "x" * 201, "x" * 5000, "ß" * 200, "\ufb2c" * 200),
    *('"', '""', "'", "\\", "%s", "{}", "$1", "^a$", "*", "[", "=1+1", "<b>", " | ", "x | *"),
    *("NULL", "true", "no_show", "cancelled", "rescheduled", "a1", "a2", "p1", "p2"),
]
NUMBERS = [
    *("0", "-1", "-0", "0.5", "1,250", "32768", "2147483648", "9" * 19, "9" * 400),
    *("1e400", "1e-400", "1.2E+15", "1.2.3E+4", "NaN", "inf", "٣", "²", "½", "99999.9"),
]
TIMES = [
    *("0000-00-00", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "+10000-01-01"),
    *("1880-01-01T00:00:00+14:00", "1899-12-31 23:59", "2199-12-31T23:59:59-12:00", "2027-02-30"),
    # Skipped and repeated in London, and a leap second.
    *("2027-03-28 01:30", "2026-10-25 01:30", "2026-12-31T23:59:60Z"),
    *("2027-03-11T10:00:00+99:99", "2027-03-11 24:00", "2027-03-11", "2027", "10:00", "2027-W10-4"),
    *("00010101000000+1400", "99991231235959-1200", "20261025013000", "٢٢٢٢-٣-٣"),
]
AWKWARD = [*TEXTS, *NUMBERS, *TIMES]
# JSON can also spell half a character, and any shape where another is expected.
SHAPES = [None, True, 0, -1, 2**63, 1e308, float("nan"), "\ud800", [], {}, [None], [[]], {"\0": {}}]
BYTES = [
    *(b"\0", b"\r", b"\n", b'"', b",", b"\x81", b"\xc3", b"\xed\xa0\x80", b"\xff\xfe", b"\x0b"),
    *(b"\x1c\r", b"\xef\xbb\xbf", b"\xff" * 4, b"\xff\xff\xff\x7f"),
]

texts = st.sampled_from(AWKWARD) | st.text(max_size=12)
values = texts | st.sampled_from(SHAPES)


def cases(count):
    """That many in an ordinary run."""
    return settings(max_examples=count * EFFORT, derandomize=EFFORT == 1, print_blob=True)


@st.composite
def spliced(draw, content):
    """With bytes overwritten, put in, taken out or cut off."""
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(len(content) + 1)))
        new = draw(st.sampled_from(BYTES) | st.binary(max_size=3))
        gone = draw(st.sampled_from([len(new), len(new), len(new), 0, 9, len(content)]))
        content = content[:at] + new + content[at + gone :]
    return content


@st.composite
def reworded(draw, text, token, others=texts):
    """With some matches of `token` exchanged for each other, or for something awkward."""
    parts = re.split(f"({token})", text)
    for at in draw(st.lists(st.sampled_from(range(1, len(parts), 2)), min_size=1, max_size=4)):
        parts[at] = draw(others | st.sampled_from(parts[1::2]))
    return "".join(parts)


@st.composite
def misshapen(draw, document, others=values, most=4):
    """With some of a JSON document's parts replaced, dropped, renamed or put in a list."""
    document = deepcopy(document)
    for _ in range(draw(st.integers(1, most))):
        if not (found := list(places(document))):
            break
        parent, key = found[draw(st.sampled_from(range(len(found))))]
        match draw(st.sampled_from(["replace"] * 5 + ["drop", "rename", "wrap"])):
            case "drop":
                del parent[key]
            case "rename" if isinstance(parent, dict):
                parent[draw(texts | st.just("\ud800"))] = parent.pop(key)
            case "wrap":
                parent[key] = [parent[key], deepcopy(parent[key])]
            case _:
                parent[key] = deepcopy(draw(others))
    return document


def places(node):
    """Each container in a JSON document, with each of its keys."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])
