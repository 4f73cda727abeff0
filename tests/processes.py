"""For tests that need real threads, ports or processes."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
from django.db import connection

COMPOSE = (Path(__file__).parent.parent / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE.replace("$$", "$"))["services"]
OUR_SETTINGS = (
    "DATABASE_URL",
    "REDIS_URL",
    "SECRET_KEY",
    "ALLOWED_HOSTS",
    "DJANGO_SETTINGS_MODULE",
)


def environment(**settings):
    kept = {name: value for name, value in os.environ.items() if name not in OUR_SETTINGS}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return kept | {"PATH": path} | {name: str(value) for name, value in settings.items()}


def service(name):
    """The command that docker-compose.yml gives it."""
    return shlex.split(SERVICES[name]["command"])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.25)
    return result


@contextmanager
def running(args, **options):
    process = subprocess.Popen(args, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def together(*jobs):
    """Runs each job on its own thread and connection, all starting at once."""
    barrier = threading.Barrier(len(jobs))

    def run(job):
        try:
            connection.ensure_connection()
            barrier.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
