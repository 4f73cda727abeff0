"""An installation: the commands of docker-compose.yml as real processes, on the tests' servers."""

import json
import os
import signal
import subprocess
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

from celery import Celery
from django.conf import settings
from django.db.models import F

from interventions.models import Message, Run
from scheduling.models import Batch, Job
from tests.clinic import ROOT
from tests.faults.traps import Trap
from tests.processes import environment, free_port, is_listening, running, service, wait_for

DATABASE, QUEUE, HOST = "showup", "faults", "showup.example.org"
# The times by which the product judges that a process has died.
SIGNS_OF_LIFE = {Job: "heard_at", Batch: "progressed_at", Run: "started_at", Message: "sent_at"}


class Processes(ExitStack):
    """Every one that it starts ends with it. Their output is the test's own."""

    def __init__(self, folder, **variables):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.variables = {
            "DATA_DIR": folder,
            "SECRET_KEY": settings.SECRET_KEY,
            "ALLOWED_HOSTS": HOST,
            "TIME_ZONE": settings.TIME_ZONE,
            "REQUIRE_TWO_FACTOR": "no",
            # On a busy machine, a request can take longer than gunicorn would wait.
            "GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{self.port} --timeout 300",
            "no_proxy": "127.0.0.1",
            **variables,
        }

    def start(self, args, name):
        (folder := self.folder / name).mkdir(exist_ok=True)
        env = environment(**self.variables, PGAPPNAME=name, TMPDIR=folder)
        return self.enter_context(running(args, cwd=ROOT, env=env))

    def web(self):
        process = self.start(service("web"), "web")
        wait_for(lambda: is_listening(self.port))
        return process


class Site(Processes):
    def __init__(self, folder, postgres, redis):
        urls = {"DATABASE_URL": postgres.url(DATABASE), "REDIS_URL": redis.url}
        super().__init__(folder, **urls, QUEUE_NAME=QUEUE, TICK_SECONDS=2)
        self.postgres, self.redis = postgres, redis
        self.celery = self.enter_context(Celery(broker=redis.url, set_as_current=False, fixups=[]))

    def worker(self, name="worker", slots=2):
        return self.start([*service("worker"), f"--concurrency={slots}", f"-n{name}"], name)

    def beat(self, name="beat"):
        return self.start(service("beat"), name)

    def trap(self, *where):
        return Trap(self.enter_context(self.postgres.connect(DATABASE)), *where)

    def send(self, task, *args):
        self.celery.send_task(task, args, queue=QUEUE, ignore_result=True)

    def queued(self):
        """How many of each task are in Redis, by its short name."""
        with self.redis.client() as client:
            tasks = [json.loads(each)["headers"]["task"] for each in client.lrange(QUEUE, 0, -1)]
        return Counter(task.rpartition(".")[2] for task in tasks)

    def tick_until(self, condition):
        """Does what beat does, but no faster than the workers can follow."""

        def is_met():
            if not (result := condition()) and not self.queued():
                for entry in settings.CELERY_BEAT_SCHEDULE.values():
                    self.send(entry["task"])
            return result

        return wait_for(is_met)


def kill(process):
    """With its children, as when its machine is lost."""
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def kill_children(process):
    """As the kernel does when memory runs out. The worker forks new ones."""
    for child in subprocess.check_output(["pgrep", "-P", str(process.pid)]).split():
        os.kill(int(child), signal.SIGKILL)


def let_pass(minutes):
    """Ages every sign of life, which spares a test the wait."""
    for model, field in SIGNS_OF_LIFE.items():
        model.objects.update(**{field: F(field) - timedelta(minutes=minutes)})
