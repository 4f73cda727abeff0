"""What a container's probe and Prometheus ask."""

from functools import cache
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from scheduling.middleware import View
from showup.operations.metrics import exposition


class NotMigrated(Exception):
    pass


def answer_probes(get_response: View) -> View:
    """Middleware rather than views: a probe has no HTTPS and no public host name."""
    probes = {"/healthz": _health, "/readyz": _readiness, "/metrics": _metrics}

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (probe := probes.get(request.path_info)):
            return get_response(request)
        response = probe(request)
        add_never_cache_headers(response)
        return response

    return middleware


def _health(request: HttpRequest) -> HttpResponse:
    """Asks nothing of the database, whose absence no restart of this process would cure."""
    return _text("ok")


def _readiness(request: HttpRequest) -> HttpResponse:
    """Leaves out Redis: without it, pages and feeds work and the rest waits in the database."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        _require_migrations()
    except Error:
        return _text("no database", status=503)
    except NotMigrated:
        return _text("not migrated", status=503)
    return _text("ok")


@cache
def _require_migrations() -> None:
    """Only success is remembered."""
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise NotMigrated


def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return _text("not found", status=404)
    sent = request.headers.get("Authorization", "")
    if not constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}"):
        return _text("send the token", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _text(text: str, **options: Any) -> HttpResponse:
    return HttpResponse(text, content_type="text/plain", **options)
