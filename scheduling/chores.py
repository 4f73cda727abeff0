"""Prompts work that the database already shows to be due, without making a request wait."""

import logging
import threading
import time
from dataclasses import dataclass
from typing import Any

from celery import Task
from django.conf import settings
from django.db import connection, transaction
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)
# Nudges within this time share one round.
GATHER_SECONDS = 0.25
_chores: list["Chore"] = []
# One for them all, because one chore can prompt another just before it ends.
_changed = threading.Condition()


@dataclass
class Chore:
    """A task that takes no arguments and does whatever is due, so a lost nudge only delays it.

    A thread hands it to a Celery worker. With no workers the thread does it, and repeats it each
    tick for as long as the process lives.
    """

    task_path: str
    _thread: threading.Thread | None = None
    _is_wanted: bool = False
    _is_busy: bool = False

    def __post_init__(self) -> None:
        _chores.append(self)

    def nudge(self, **signal: Any) -> None:
        """Takes effect when the caller's transaction commits."""
        if settings.CHORES_ARE_PROMPTED:
            transaction.on_commit(self._wake)

    def keep_going(self, **signal: Any) -> None:
        """With no beat, this is how a restarted server takes up what was left."""
        if settings.CELERY_TASK_ALWAYS_EAGER and not self._thread:
            self.nudge()

    def _wake(self) -> None:
        with _changed:
            self._is_wanted = True
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._serve, name="chore", daemon=True)
                self._thread.start()
            _changed.notify_all()

    def _serve(self) -> None:
        while True:
            with _changed:
                patience = settings.TICK_SECONDS if settings.CELERY_TASK_ALWAYS_EAGER else None
                _changed.wait_for(lambda: self._is_wanted, patience)
                if not settings.CHORES_ARE_PROMPTED:
                    self._thread, self._is_wanted = None, False
                    _changed.notify_all()
                    return
                self._is_busy = True
            time.sleep(GATHER_SECONDS)
            self._is_wanted = False
            self._do()
            with _changed:
                self._is_busy = False
                _changed.notify_all()

    def _do(self) -> None:
        try:
            task: Task = import_string(self.task_path)
            (task if settings.CELERY_TASK_ALWAYS_EAGER else task.delay)()
        except Exception:
            logger.exception("%s failed. It will be tried again.", self.task_path)
        finally:
            connection.close()


def wait_for_chores() -> None:
    """For a command, whose threads would end with it."""
    with _changed:
        _changed.wait_for(lambda: not any(each._is_wanted or each._is_busy for each in _chores))
