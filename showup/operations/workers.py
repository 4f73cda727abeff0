"""Logs and counts how each of a worker's tasks ended."""

import logging
import time
from typing import Any

from celery import Task, signals
from django.db import Error
from django.db.models import F
from django.utils import timezone

from showup.models import TaskTally

logger = logging.getLogger(__name__)


def connect() -> None:
    signals.task_prerun.connect(_began)
    signals.task_postrun.connect(_ended)


def _began(task: Task, **signal: Any) -> None:
    task.request.began = time.monotonic()


def _ended(task: Task, state: str | None, **signal: Any) -> None:
    if task.request.is_eager:
        return
    outcome, seconds = (state or "unknown").lower(), time.monotonic() - task.request.began
    facts = {"task": task.name, "outcome": outcome, "seconds": round(seconds, 3)}
    logger.info("%s: %s", task.name, outcome, extra={"facts": facts})
    try:
        _tally(task.name, outcome, seconds)
    except Error:
        logger.exception("The end of %s could not be counted.", task.name)


def _tally(task: str, outcome: str, seconds: float) -> None:
    now, tallies = timezone.now(), TaskTally.objects
    tally, _ = tallies.get_or_create(task=task, outcome=outcome, defaults={"last_at": now})
    tallies.filter(pk=tally.pk).update(
        runs=F("runs") + 1, seconds=F("seconds") + seconds, last_at=now
    )
