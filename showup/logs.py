"""Logs that can be kept and shared, because they hold no patient data."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from celery import current_task
from pythonjsonlogger.json import JsonFormatter

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def log_settings(*, as_json: bool) -> dict[str, Any]:
    """For `LOGGING`. As JSON, each request and each task also gets a line."""
    plain = {"()": WithoutPatientData, "fmt": "%(asctime)s %(levelname)s %(name)s %(message)s"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"safe": {"()": JsonWithoutPatientData} if as_json else plain},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "showup": {"level": "INFO" if as_json else "WARNING"},
            # Django's own handlers would print or e-mail an error's text.
            "django": {"handlers": []},
            # Failed logins are in the audit log.
            "axes": {"level": "ERROR"},
            # runserver would log every address, with its search terms and secret links.
            "django.server": {"level": "CRITICAL"},
        },
    }


def route_of(request: Any) -> str:
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "(no route)"


class WithoutPatientData(logging.Formatter):
    """Gives an error's place and kind but not its text, and a request's route but not its path.

    The text can quote a record, and the path can hold a patient's id or a secret link.
    """

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(record.__dict__ | {"exc_text": None})
        if isinstance(record.args, dict):
            # Celery puts the error, and what a task was given and returned, in its own message.
            error = record.exc_info and record.exc_info[1]
            hidden = dict.fromkeys(["args", "kwargs", "return_value"], "…")
            hidden["exc"] = type(error).__name__ if error else "…"
            record.args = {name: hidden.get(name, value) for name, value in record.args.items()}
        if record.name.startswith("django.") and isinstance(record.args, tuple):
            route = route_of(getattr(record, "request", None))
            record.args = tuple(route if str(a).startswith("/") else a for a in record.args)
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        kind, _error, frames = exc_info
        return "".join([*traceback.format_tb(frames), kind.__name__]) if kind else ""


class JsonWithoutPatientData(WithoutPatientData, JsonFormatter):
    def add_fields(self, line: Any, record: logging.LogRecord, message: dict[str, Any]) -> None:
        """Takes our own `facts` and no other extras: Django's hold the path, Celery's the error."""
        request = getattr(record, "request", None)
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.message,
            "request_id": getattr(request, "showup_id", request_id.get()),
            "task_id": current_task.request.id if current_task else None,
            **getattr(record, "facts", {}),
            "error": message.get("exc_info"),
        }
        line.update({name: value for name, value in fields.items() if value is not None})
