"""A PostgreSQL cluster and a Redis that belong to these tests, and so can be crashed."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psycopg
import redis

from tests.processes import free_port, running, wait_for

# Debian keeps the server's programs off the path.
PATH = os.pathsep.join(
    [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])]
)
PROGRAMS = {name: shutil.which(name, path=PATH) for name in ("initdb", "postgres", "redis-server")}


class Server:
    """Keeps its port from one start to the next."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.port = folder, free_port()
        self._stack = ExitStack()

    def _start(self, args, **options):
        log = self._stack.enter_context((self.folder / "log").open("a"))
        self.process = self._stack.enter_context(
            running(list(map(str, args)), cwd=self.folder, stdout=log, stderr=log, **options)
        )
        wait_for(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.answers()
        except (psycopg.OperationalError, redis.ConnectionError):
            return False

    def crash(self):
        self._stack.close()


class Postgres(Server):
    def __init__(self, folder):
        super().__init__(folder)
        # It refuses to run as root.
        self._owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self._owner:
            shutil.chown(folder, **self._owner)
        args = [PROGRAMS["initdb"], "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(args, cwd=folder, check=True, stdout=subprocess.DEVNULL, **self._owner)

    def start(self):
        # Without fsync a commit still outlasts the server, though not the machine.
        options = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "-c", "fsync=off"]
        self._start([PROGRAMS["postgres"], "-D", "data", *options], **self._owner)
        self._stack.callback(self._quit)

    def _quit(self):
        """With no checkpoint, so the next start must recover. Unlike a kill, it leaves no child."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, database):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), autocommit=True)

    def execute(self, statement):
        with self.connect() as session:
            session.execute(statement)

    def answers(self):
        self.execute("SELECT 1")
        return True


class Redis(Server):
    """It saves nothing, so a crash loses the queue."""

    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        self._start([PROGRAMS["redis-server"], *options])

    def client(self):
        return redis.Redis.from_url(self.url, retry=None)

    def answers(self):
        with self.client() as client:
            return client.ping()
