from django.http import HttpResponse
from django.utils.http import content_disposition_header

# Not from `mimetypes`, whose answers depend on the computer.
TYPES = {
    "csv": "text/csv; charset=utf-8",
    "html": "text/html; charset=utf-8",
    "ics": "text/calendar; charset=utf-8",
    "json": "application/json",
    "toml": "application/toml; charset=utf-8",
}


def attachment(content: str | bytes, name: str) -> HttpResponse:
    """A file that the browser saves under this name, and does not show."""
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, TYPES[name.rpartition(".")[2]], headers=headers)
