import logging
import traceback
from typing import Any


class WithoutErrorText(logging.Formatter):
    """Logs where an error happened and its kind, but not its text, which can quote patient data."""

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(record.__dict__ | {"exc_text": None})
        if record.exc_info and isinstance(record.args, dict) and "exc" in record.args:
            # Celery puts the error in its own message too.
            record.args = record.args | {"exc": type(record.exc_info[1]).__name__}
        return super().format(record)

    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        kind, _error, frames = exc_info
        return "".join([*traceback.format_tb(frames), kind.__name__])
