import gzip
import io
import zlib
from pathlib import Path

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
