import json
from typing import Any

from bs4 import UnicodeDammit

from scheduling.ingest import Refused


def as_text(content: bytes, declared: str | None = None) -> str:
    if not content:
        return ""
    # UTF-8 comes first: senders move to it and leave the old label, and nothing else passes for it.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", declared or "cp1252", "cp1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise Refused("This is not text in UTF-8, UTF-16 or Windows-1252.")
    return decoded.unicode_markup


def parse_json(document: str) -> Any:
    try:
        return json.loads(document)
    except RecursionError:
        raise Refused("The JSON is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise Refused(f"The JSON is not valid at line {error.lineno}: {error.msg}.") from None
    except ValueError:
        raise Refused("The JSON is not valid.") from None
