"""For `check --deploy`: what works on a laptop, and would let a hospital down."""

import logging
import os
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.checks import Tags
from django.db import connection
from django.utils.log import AdminEmailHandler

from showup.checks.project import Problems
from showup.logs import WithoutPatientData

SHORTEST_TOKEN = 20


def _warning(number: int, message: str, hint: str) -> checks.Warning:
    return checks.Warning(message, hint, id=f"showup.W{number}")


@checks.register("showup", deploy=True)
def work_gets_done(**options: Any) -> Problems:
    if settings.CELERY_TASK_ALWAYS_EAGER and connection.vendor != "sqlite":
        hint = "Set REDIS_URL and run Celery's beat and a worker, or have cron call the commands."
        yield _warning(101, "No worker is set up, so no night runs by itself.", hint)
    if not settings.PUBLIC_URL.startswith("https://"):
        hint = "Set PUBLIC_URL to the https:// address that patients and staff use."
        yield _warning(102, "Links for patients and passwords would not use HTTPS.", hint)
    if settings.WATCHED_ROOT and not os.access(settings.WATCHED_ROOT, os.R_OK | os.X_OK):
        hint = "Make it or mount it, for the web server and the workers."
        yield _warning(103, f"WATCHED_ROOT can't be read: {settings.WATCHED_ROOT}", hint)


@checks.register("showup", Tags.security, deploy=True)
def patients_stay_out_of_logs_and_cookies(**options: Any) -> Problems:
    handlers = [*logging.getLogger().handlers, *logging.getLogger("django").handlers]
    in_use = [h for h in handlers if settings.ADMINS or not isinstance(h, AdminEmailHandler)]
    if not in_use or not all(isinstance(h.formatter, WithoutPatientData) for h in in_use):
        hint = "Set LOGGING = showup.logs.log_settings(as_json=True), or use its formatters."
        yield _warning(104, "Logs and error reports can quote patients' records.", hint)
    if (
        not settings.MESSAGE_STORAGE.endswith("SessionStorage")
        or "cookie" in settings.SESSION_ENGINE
    ):
        hint = "Keep messages in the session, and sessions on the server."
        yield _warning(105, "A notice that names a patient can end up in a cookie.", hint)


@checks.register("showup", deploy=True)
def metrics_are_closed_and_whole(**options: Any) -> Problems:
    if 0 < len(settings.METRICS_TOKEN) < SHORTEST_TOKEN:
        hint = f"Use {SHORTEST_TOKEN} or more random characters."
        yield _warning(106, "METRICS_TOKEN could be guessed.", hint)
    if settings.METRICS_TOKEN and not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        hint = "Set PROMETHEUS_MULTIPROC_DIR to a folder that the web server's processes share."
        yield _warning(107, "The metrics leave out requests and their errors.", hint)
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    if folder and not os.access(folder, os.W_OK):
        yield _warning(108, f"Requests can't be counted in {folder}.", "Make that folder.")


@checks.register(Tags.database, deploy=True)
def postgresql_is_tuned(databases: Sequence[str] | None = None, **options: Any) -> Problems:
    if databases and connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT current_setting('jit'), current_setting('random_page_cost')")
            jit, page_cost = cursor.fetchone()
        if jit == "on" or float(page_cost) > 2:
            hint = "Set jit = off and random_page_cost = 1.1 on the database."
            yield _warning(109, "Lists and imports will be slow on this PostgreSQL.", hint)
