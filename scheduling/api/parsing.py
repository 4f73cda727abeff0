"""Reads a request's body and query, within the stated limits."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from scheduling.messages.texts import as_text, parse_json

MOST_RECORDS = 5000
LARGEST_BODY_BYTES = 10 * 2**20
Item = TypeVar("Item")


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = (
        f"Send at most {MOST_RECORDS:,} records and {LARGEST_BODY_BYTES >> 20} MB in one request."
    )


def within_limit(records: Iterable[Item]) -> list[Item]:
    if len(taken := list(islice(records, MOST_RECORDS + 1))) > MOST_RECORDS:
        raise TooLarge
    return taken


def body_of(request: Request) -> bytes:
    if (encoding := request.headers.get("Content-Encoding", "identity")) != "identity":
        raise UnsupportedMediaType(encoding, "Send the body without a Content-Encoding.")
    stream, length = request.stream, request.META.get("CONTENT_LENGTH")
    if stream and int(length or 0) > LARGEST_BODY_BYTES:
        raise TooLarge
    if not length and request.META.get("wsgi.input_terminated"):
        # Java's clients send in chunks, which Django takes for an empty body.
        stream = request.META["wsgi.input"]
    body: bytes = stream.read(LARGEST_BODY_BYTES + 1) if stream else b""
    if len(body) > LARGEST_BODY_BYTES:
        raise TooLarge
    return body


def json_of(request: Request) -> Any:
    if (kind := request.content_type.partition(";")[0].strip().lower()) != "application/json":
        raise UnsupportedMediaType(kind, "Send JSON, with Content-Type: application/json.")
    return parse_json(as_text(body_of(request)))


def query_of(request: Request, serializer: type[Serializer]) -> dict[str, Any]:
    given = request.query_params
    if repeated := [name[:40] for name, values in given.lists() if len(values) > 1]:
        raise ValidationError({repeated[0]: "Give it once."})
    return checked(serializer, given.dict())


def checked(serializer: type[Serializer], given: Any, **context: Any) -> dict[str, Any]:
    reader = serializer(data=given, context=context)
    reader.is_valid(raise_exception=True)
    return dict(reader.validated_data)
