import os
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import environ
import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connections
from django.test import override_settings

from config import embedded
from scheduling.jobs import run_job
from showup.project import SQLITE
from tests.carriers import TOKEN, Twilio, channel
from tests.clinic import command
from tests.faults import hospital
from tests.faults.servers import PROGRAMS, Postgres, Redis
from tests.faults.site import DATABASE, Processes, Site


@pytest.fixture(scope="package", autouse=True)
def noon():
    if os.environ.get("DATABASE_URL"):
        pytest.skip("these bring their own databases, so they run only without DATABASE_URL")
    with override_settings(TIME_ZONE=hospital.zone_at_noon()):
        yield


@contextmanager
def using(database, blocker):
    """Points this process's models at a database that other processes share."""
    usual, usual_settings = connections["default"], connections.settings["default"]
    connections.settings.update(connections.configure_settings({"default": database}))
    del connections["default"]
    ContentType.objects.clear_cache()
    try:
        with blocker.unblock():
            yield
    finally:
        connections["default"].close()
        connections["default"], connections.settings["default"] = usual, usual_settings
        ContentType.objects.clear_cache()


@pytest.fixture(scope="package")
def servers(noon, django_db_blocker):
    if missing := [name for name, path in PROGRAMS.items() if not path]:
        pytest.skip(f"needs {' and '.join(missing)}")
    with ExitStack() as stack:
        # Not under pytest's own folder, which the user `postgres` may not enter.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="showup-faults-")))
        folder.chmod(0o711)
        postgres, redis = Postgres(folder / "postgres"), Redis(folder / "redis")
        for server in (postgres, redis):
            stack.callback(server.crash)
            server.start()
        postgres.execute("CREATE DATABASE hospital")
        with using(environ.Env.db_url_config(postgres.url("hospital")), django_db_blocker):
            command("migrate")
            hospital.build()
        yield postgres, redis


@pytest.fixture
def site(servers, tmp_path, django_db_blocker, settings, monkeypatch):
    """A fresh copy of the hospital and an empty queue, with nothing running yet."""
    postgres, redis = servers
    redis.crash()
    redis.start()
    if postgres.process.poll() is not None:
        postgres.start()
    postgres.execute(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
    postgres.execute(f"CREATE DATABASE {DATABASE} TEMPLATE hospital")
    # Otherwise a crash replays the copying, which sets the sequences back.
    postgres.execute("CHECKPOINT")
    database = environ.Env.db_url_config(postgres.url(DATABASE))
    with using(database, django_db_blocker), Site(tmp_path, postgres, redis) as site:
        settings.CELERY_TASK_ALWAYS_EAGER = False
        monkeypatch.setattr(run_job, "delay", partial(site.send, run_job.name))
        yield site


@pytest.fixture
def embedded_site(tmp_path, django_db_blocker):
    database = embedded.database(tmp_path) | {"OPTIONS": SQLITE}
    with using(database, django_db_blocker), Processes(tmp_path) as site:
        command("migrate")
        hospital.open_north()
        yield site


@pytest.fixture
def twilio(site):
    with Twilio() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        site.variables |= {"TWILIO_URL": server.url, "TWILIO_AUTH_TOKEN": TOKEN}
        channel("sms")
        yield server
        server.shutdown()
