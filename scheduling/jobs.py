"""Runs work in the background: on a Celery worker if there are any, else on a thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from celery import shared_task
from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from scheduling.models.jobs import Job, JobQuerySet

logger = logging.getLogger(__name__)
State = Job.State
HEARTBEAT_SECONDS = 10


class Busy(Exception):
    """Another job of this kind has not finished."""


class JobFailed(Exception):
    """The message is for whoever started the job."""


@dataclass(frozen=True)
class Background:
    """Decorates a function that takes its `Job` and some arguments, and returns a result.

    Both are kept as JSON, so they hold ids and counts, never patient data.
    """

    work: Callable[..., dict[str, Any]]

    @property
    def kind(self) -> str:
        return f"{self.work.__module__}.{self.work.__name__}"

    def start(self, *, by: str, key: UUID, **arguments: Any) -> None:
        """Returns at once. The same `key` starts nothing a second time."""
        if job := self._add(by, key, arguments):
            transaction.on_commit(partial(_send, job.pk))

    def run_here(self, *, by: str, **arguments: Any) -> None:
        """For a task that is already in the background, so that pages can follow it."""
        with suppress(Busy):
            if job := self._add(by, uuid4(), arguments):
                run_job(job.pk)

    def latest(self) -> Job | None:
        _fail_abandoned_jobs()
        return Job.objects.filter(kind=self.kind).order_by("pk").last()

    def is_active(self) -> bool:
        job = self.latest()
        return bool(job and job.is_active)

    def _add(self, by: str, key: UUID, arguments: dict[str, Any]) -> Job | None:
        _fail_abandoned_jobs()
        try:
            with transaction.atomic():
                job = Job.objects.create(
                    key=key, kind=self.kind, arguments=arguments, started_by=by
                )
                # What earlier jobs did is on record as imports, trainings and runs.
                Job.objects.filter(kind=self.kind, pk__lt=job.pk).delete()
        except IntegrityError:
            if Job.objects.filter(key=key).exists():
                return None
            raise Busy from None
        return job


@shared_task(soft_time_limit=115 * 60, time_limit=120 * 60)
def run_job(job_id: int) -> None:
    this_job = Job.objects.filter(pk=job_id)
    if not this_job.filter(state=State.WAITING).update(
        state=State.RUNNING, heard_at=timezone.now()
    ):
        return
    job = this_job.get()
    try:
        with _heartbeat(job_id):
            result = import_string(job.kind).work(job, **job.arguments)
    except JobFailed as failure:
        _finish(this_job, State.FAILED, error=str(failure))
    except Exception as error:
        logger.exception("Job %s (%s) failed.", job_id, job.kind)
        # Here as in the log, only the kind of error: its text could quote patient data.
        message = _("Something went wrong (%s). The server's log says where.")
        _finish(this_job, State.FAILED, error=message % type(error).__name__)
    else:
        _finish(this_job, State.DONE, result=result)


def resend_waiting_jobs() -> None:
    """So that a lost message only delays a job."""
    _fail_abandoned_jobs()
    for job_id in Job.objects.filter(state=State.WAITING).values_list("pk", flat=True):
        run_job.delay(job_id)


def _send(job_id: int) -> None:
    if settings.CELERY_TASK_ALWAYS_EAGER:
        # A thread, because a process forked after Polars has run would hang.
        _on_a_thread(partial(run_job, job_id))
        return
    try:
        run_job.delay(job_id)
    except run_job.OperationalError:
        logger.exception("Job %s could not be queued. The next tick sends it again.", job_id)


def _on_a_thread(work: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    thread = threading.Thread(target=run, name="job", daemon=True)
    thread.start()
    return thread


@contextmanager
def _heartbeat(job_id: int) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            try:
                Job.objects.filter(pk=job_id).update(heard_at=timezone.now())
            except DatabaseError:
                connection.close()  # The next beat connects afresh.

    thread = _on_a_thread(beat)
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _fail_abandoned_jobs() -> None:
    # Looking first spares every poll SQLite's write lock.
    if (jobs := Job.objects.abandoned()).exists():
        never_began = _("No worker took it up. Ask whoever runs the server to check the workers.")
        stopped = _("It stopped before the end, perhaps because the server was restarted.")
        _finish(jobs.filter(state=State.WAITING), State.FAILED, error=never_began)
        _finish(jobs, State.FAILED, error=stopped)


def _finish(jobs: JobQuerySet, state: str, error: str = "", **ending: Any) -> None:
    jobs.update(state=state, heard_at=timezone.now(), error=error, **ending)
