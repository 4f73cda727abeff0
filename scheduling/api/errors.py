"""The one format for errors: RFC 9457's problem details."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import APIException, ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from scheduling.ingest import Refused

MEDIA_TYPE = "application/problem+json"
MOST_FAULTS = 20


class Conflict(APIException):
    status_code = 409
    default_code = "conflict"


class FaultSerializer(serializers.Serializer):
    field = serializers.CharField(allow_blank=True, help_text="Such as `answers.0.answer`.")
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer):
    status = serializers.IntegerField()
    title = serializers.CharField(help_text="The name of the HTTP status.")
    code = serializers.CharField(help_text="For a program to act on.")
    detail = serializers.CharField(help_text="For a person to read.")
    faults = FaultSerializer(many=True, required=False, help_text="With the code `invalid`.")


def problem(status: int, code: str, detail: str, **more: Any) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {"status": status, "title": title, "code": code, "detail": detail, **more}


def as_problem(error: Exception, context: dict) -> Response | None:
    error = ParseError(str(error)) if isinstance(error, Refused) else error
    if not (response := exception_handler(error, context)):
        return None
    if isinstance(error, ValidationError):
        faults = list(_faults(error.detail))[:MOST_FAULTS]
        said = " ".join(": ".join(filter(None, fault.values())) for fault in faults)
        response.data = problem(response.status_code, "invalid", said, faults=faults)
    else:
        detail = response.data["detail"]
        response.data = problem(response.status_code, detail.code, str(detail))
    response.content_type = MEDIA_TYPE
    return response


def _faults(detail: Any, *path: Any) -> Iterator[dict[str, str]]:
    if isinstance(detail, str):
        names = (str(step) for step in path if step != api_settings.NON_FIELD_ERRORS_KEY)
        # What was sent may be quoted, and JSON can spell half a character.
        field, said = (text.encode(errors="replace").decode() for text in (".".join(names), detail))
        yield {"field": field, "detail": said[:300]}
    elif isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _faults(inner, *path, name)
    else:
        for position, inner in enumerate(detail):
            yield from _faults(inner, *path, *([] if isinstance(inner, str) else [position]))
