"""The night as tasks, on one Celery worker and then shared by two."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time as time_of_day
from uuid import uuid4

from django.conf import settings

from benchmarks.speed.timing import Figures, seconds
from config.celery import app
from interventions.models import Run, Team
from interventions.tasks import run_team
from interventions.teams import adopt_new_clinics
from risk.models import Score
from scheduling.models import EngagementEvent

# ruff: noqa: S603


def measure() -> Figures:
    if settings.CELERY_TASK_ALWAYS_EAGER:
        return
    adopt_new_clinics()
    Team.objects.update(run_time=time_of_day.min)
    for count, title in ((1, "one worker"), (2, "two workers")):
        with workers(count):
            yield f"The night's lists, by {title}", f"{seconds(night):.1f} s"
        for made in (Run.objects, Score.objects, EngagementEvent.objects.filter(kind="listed")):
            made.all().delete()


def night() -> None:
    teams = list(Team.objects.with_clinics())
    for team in teams:
        run_team.delay(team.pk)
    while Run.objects.published().count() < len(teams):
        if Run.objects.exclude(error="").exists():
            raise RuntimeError("A team's run failed.")
        time.sleep(0.1)


@contextmanager
def workers(count: int) -> Iterator[None]:
    names = [f"{uuid4()}@benchmark" for _ in range(count)]
    start = [sys.executable, "-m", "celery", "--app=config", "--quiet", "worker", "--concurrency=1"]
    running = [
        subprocess.Popen([*start, f"--hostname={name}"], stdout=subprocess.DEVNULL)
        for name in names
    ]
    try:
        while len(app.control.ping(names)) < count:
            if any(process.poll() is not None for process in running):
                raise RuntimeError("A worker would not start.")
        yield
    finally:
        for process in running:
            process.terminate()
            process.wait()
