from datetime import timedelta
from typing import Any, Self
from uuid import uuid4

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

# A running job reports every few seconds, so this much silence means that its process died.
SILENT_FOR = timedelta(minutes=2)
USUAL_WAIT = timedelta(minutes=10)


class Superseded(Exception):
    """This attempt was taken for dead, and the job is now another's."""


class JobQuerySet(models.QuerySet["Job"]):
    def active(self) -> Self:
        return self.filter(state__in=[Job.State.WAITING, Job.State.RUNNING])

    def abandoned(self) -> Self:
        return self.filter(state=Job.State.RUNNING, heard_at__lt=timezone.now() - SILENT_FOR)

    def waiting(self) -> Self:
        return self.filter(state=Job.State.WAITING)


class Job(models.Model):
    """Work that someone started from a page, and that goes on after the request."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")

    # Made with the form, so that a form sent twice counts once.
    key = models.UUIDField(unique=True, default=uuid4)
    kind = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    started_by = models.CharField(max_length=200)
    heard_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    steps = models.PositiveIntegerField(default=0)
    steps_done = models.PositiveIntegerField(default=0)
    result = models.JSONField(default=dict)
    # For whoever started it. It can quote their file, so it is never logged.
    error = models.TextField(blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["kind"],
                condition=Q(state__in=["waiting", "running"]),
                name="one_job_of_a_kind_runs_at_a_time",
            )
        ]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RUNNING)

    @property
    def is_held_up(self) -> bool:
        return self.state == self.State.WAITING and self.heard_at < timezone.now() - USUAL_WAIT

    def expect(self, steps: int) -> None:
        self._report(steps=steps)

    def advance(self, steps: int = 1) -> None:
        self._report(steps_done=F("steps_done") + steps)

    def remember(self, **arguments: Any) -> None:
        """For the next attempt, if this one is interrupted."""
        self._report(arguments=self.arguments | arguments)

    def show_life(self) -> None:
        self._report()

    def finish(self, result: dict[str, Any]) -> None:
        """Work whose last step can't be repeated calls this itself, in that step's transaction."""
        self._report(state=self.State.DONE, result=result)

    def fail(self, error: str) -> None:
        self._report(state=self.State.FAILED, error=error)

    def _report(self, **news: Any) -> None:
        ours = Job.objects.filter(pk=self.pk, state=self.State.RUNNING, attempts=self.attempts)
        if not ours.update(heard_at=timezone.now(), **news):
            raise Superseded
