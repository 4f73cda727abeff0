import gzip
import io
import zlib
from pathlib import Path

from bs4.dammit import EncodingDetector, UnicodeDammit

from scheduling.ingest import Refused


def read_bytes(given: Path | bytes, most: int, limit: str) -> bytes:
    """Unpacks gzip, and stops as soon as there is too much. `limit` is `most` in words."""
    content = io.BytesIO()
    try:
        size = given.stat().st_size if isinstance(given, Path) else len(given)
        raw = io.FileIO(given) if isinstance(given, Path) else io.BytesIO(given)
        with io.BufferedReader(raw) as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            while size <= most and (piece := stream.read(2**24)):
                content.write(piece)
                size = max(size, content.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Refused("The gzip file is damaged or cut short.") from None
    except OSError as error:
        raise Refused(f"{given!s} can't be read: {error.strerror}.") from None
    if size > most:
        raise Refused(f"This is over {limit}. Send it in parts.")
    return content.getvalue()


def decode(content: bytes, declared: str | None = None) -> tuple[str, str]:
    """The text and its encoding. Past these few, the library would guess, and misspell names."""
    # UTF-8 comes first: senders move to it and leave the old label, and nothing else passes for it.
    usual = ["utf-8", declared or "cp1252", "cp1252"]
    decoded = UnicodeDammit(content, user_encodings=usual)
    marked, encoding = marked_encoding(content), decoded.original_encoding or ""
    if encoding not in ([marked] if marked else usual) or decoded.contains_replacement_characters:
        raise Refused("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return decoded.unicode_markup or "", encoding


def marked_encoding(content: bytes) -> str | None:
    """What its byte-order mark says, if it has one."""
    return EncodingDetector.strip_byte_order_mark(content[:4])[1]
