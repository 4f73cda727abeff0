"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import time
from contextlib import suppress
from http import HTTPMethod
from typing import Any
from uuid import uuid4

from django.http import HttpResponse
from prometheus_client import Counter, Histogram

from scheduling.api.access import PartnerView
from scheduling.middleware import View
from showup.logs import request_id, route_of

logger = logging.getLogger(__name__)
# A proxy's id is kept only if it is a UUID or like one, so that it can't carry anything else.
PROXYS_ID = re.compile(r"[0-9a-fA-F-]{32,36}")
AREAS = {"admin": "staff", "own": "patients"}

# In no registry: /metrics reads them from the files that every process writes.
ANSWERS = Counter("showup_http_responses", "Answers given.", ["area", "status"], registry=None)
DURATIONS = Histogram(
    "showup_http_duration_seconds",
    "How long answers took.",
    ["area"],
    buckets=[0.025, 0.05, 0.1, 0.3, 1, 3, 10, 30],
    registry=None,
)


def observe_requests(get_response: View) -> View:
    def middleware(request: Any) -> HttpResponse:
        given = request.headers.get("X-Request-ID", "")
        request.showup_id = given if PROXYS_ID.fullmatch(given) else uuid4().hex
        began, token = time.monotonic(), request_id.set(request.showup_id)
        try:
            response = get_response(request)
            response["X-Request-ID"] = request.showup_id
            _note(request, response.status_code, time.monotonic() - began)
        finally:
            request_id.reset(token)
        return response

    return middleware


def _note(request: Any, status: int, seconds: float) -> None:
    area, route = _area(request.resolver_match), route_of(request)
    # A missing folder or a full disk must not cost the answer. `check --deploy` names the first.
    with suppress(OSError):
        ANSWERS.labels(area, status).inc()
        DURATIONS.labels(area).observe(seconds)
    # A static file has no route, and would be most of the log.
    if request.resolver_match or status not in (200, 304):
        method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
        facts = {"method": method, "route": route, "status": status, "seconds": round(seconds, 3)}
        logger.info("%s %s %s", method, route, status, extra={"facts": facts})


def _area(match: Any) -> str:
    if match and issubclass(getattr(match.func, "view_class", object), PartnerView):
        return "partners"
    return AREAS.get(match.namespace if match else "", "other")
