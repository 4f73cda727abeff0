import logging
import traceback
from typing import Any


class WithoutPatientData(logging.Formatter):
    """Gives an error's place and kind but not its text, and a request's route but not its path.

    The text can quote a record, and the path can hold a patient's id or a secret link.
    """

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(record.__dict__ | {"exc_text": None})
        if record.exc_info and isinstance(record.args, dict) and "exc" in record.args:
            # Celery puts the error in its own message too.
            record.args = record.args | {"exc": type(record.exc_info[1]).__name__}
        if record.name.startswith("django.") and isinstance(record.args, tuple):
            match = getattr(getattr(record, "request", None), "resolver_match", None)
            route = f"/{match.route}" if match else "(no route)"
            record.args = tuple(route if str(a).startswith("/") else a for a in record.args)
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        kind, _error, frames = exc_info
        return "".join([*traceback.format_tb(frames), kind.__name__])
