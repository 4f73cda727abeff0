"""Repeats what was sent, in an explanation that will be stored or shown."""

import re

# Control characters, and the halves of characters that JSON and file names can hold.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def excerpt(text: str, most: int = 40) -> str:
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text[:most])
