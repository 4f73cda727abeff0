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
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from scheduling.chores import Chore
from scheduling.models.jobs import Job, Superseded

logger = logging.getLogger(__name__)
State = Job.State
HEARTBEAT_SECONDS = 10
# So that work which kills its worker can't do so for ever.
MOST_ATTEMPTS = 3
DATABASE_TROUBLE = (OperationalError, InterfaceError)
resuming = Chore("scheduling.jobs.resend_waiting_jobs")


class Busy(Exception):
    """Another job of this kind has not finished."""


class JobFailed(Exception):
    """The message is for whoever started the job."""


@dataclass(frozen=True)
class Background:
    """Decorates a function that takes its `Job` and some arguments, and returns a result.

    Both are kept as JSON, so they hold ids and counts, never patient data.
    If it is interrupted it starts again from the top, so it must be safe to repeat.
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
        """For a task that is already in the background, so that pages can follow it.

        A job of this kind that is waiting is run instead. One that is running is left to it.
        """
        with suppress(Busy):
            self._add(by, uuid4(), arguments)
        if job := Job.objects.waiting().filter(kind=self.kind).first():
            run_job(job.pk)

    def latest(self) -> Job | None:
        _recover_abandoned_jobs()
        return Job.objects.filter(kind=self.kind).order_by("pk").last()

    def is_active(self) -> bool:
        job = self.latest()
        return bool(job and job.is_active)

    def _add(self, by: str, key: UUID, arguments: dict[str, Any]) -> Job | None:
        _recover_abandoned_jobs()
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
    if not (job := _take_up(job_id)):
        return
    try:
        with suppress(Superseded):
            _attempt(job)
    except DATABASE_TROUBLE:
        # Nothing can be recorded now. It falls silent, as if its process had died.
        logger.exception("Job %s (%s) lost the database. It will start again.", job_id, job.kind)
        connection.close()


@shared_task(time_limit=60)
def resend_waiting_jobs() -> None:
    """So that a lost message or a dead process only delays a job."""
    _recover_abandoned_jobs()
    for job_id in list(Job.objects.waiting().values_list("pk", flat=True)):
        run_job.delay(job_id)


def _take_up(job_id: int) -> Job | None:
    if not (job := Job.objects.waiting().filter(pk=job_id).first()):
        return None
    untaken = Job.objects.waiting().filter(pk=job_id, attempts=job.attempts)
    job.state, job.attempts = State.RUNNING, job.attempts + 1
    taken = untaken.update(state=job.state, attempts=job.attempts, heard_at=timezone.now())
    return job if taken else None


def _attempt(job: Job) -> None:
    try:
        with _heartbeat(job):
            result = import_string(job.kind).work(job, **job.arguments)
    except (Superseded, *DATABASE_TROUBLE):
        raise
    except JobFailed as failure:
        job.fail(str(failure))
    except Exception as error:
        logger.exception("Job %s (%s) failed.", job.pk, job.kind)
        # Here as in the log, only the kind of error: its text could quote patient data.
        message = _("Something went wrong (%s). The server's log says where.")
        job.fail(message % type(error).__name__)
    else:
        job.finish(result)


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
def _heartbeat(job: Job) -> Iterator[None]:
    stopped = threading.Event()

    def beat() -> None:
        while not stopped.wait(HEARTBEAT_SECONDS):
            try:
                job.show_life()
            except Superseded:
                return
            except DATABASE_TROUBLE:
                connection.close()  # The next beat connects afresh.

    thread = _on_a_thread(beat)
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _recover_abandoned_jobs() -> None:
    # Looking first spares every poll SQLite's write lock.
    if not (jobs := Job.objects.abandoned()).exists():
        return
    now = timezone.now()
    jobs.filter(attempts__lt=MOST_ATTEMPTS).update(state=State.WAITING, heard_at=now, steps_done=0)
    error = _("It stopped before the end %d times. The server may be short of memory or disk.")
    given_up = jobs.filter(attempts__gte=MOST_ATTEMPTS)
    given_up.update(state=State.FAILED, heard_at=now, error=error % MOST_ATTEMPTS)
