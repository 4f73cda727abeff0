from bs4 import UnicodeDammit

from scheduling.ingest import Refused


def as_text(content: bytes, declared: str | None = None) -> str:
    decoded = UnicodeDammit(
        content,
        known_definite_encodings=[declared] if declared else [],
        user_encodings=["utf-8", "cp1252"],
    )
    if not content:
        return ""
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise Refused("This is not text in UTF-8, UTF-16 or Windows-1252.")
    return decoded.unicode_markup
