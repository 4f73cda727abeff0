import io
import os
import shutil
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser
from django.urls import reverse

from interventions.demo.nights import live_past_nights
from interventions.demo.pilot import first_round, live_past_pilot
from interventions.demo.reminders import preview_reminders
from interventions.demo.system import set_up
from interventions.demo.waitlist import set_up_waitlist
from scheduling.api_keys import issue_key
from scheduling.console import ShowupCommand, whole_number
from scheduling.models import Source
from scheduling.simulation.world import ZONE

HOST, USUAL_PORT = "127.0.0.1", 8000
# Set in the process that this command starts with the demo's own settings.
INSIDE = "SHOWUP_DEMO_DIR"
LIVE_SETTINGS = (
    "DJANGO_SETTINGS_MODULE",
    "DATABASE_URL",
    "REDIS_URL",
    "SECRET_KEY",
    "ALLOWED_HOSTS",
    "EMAIL_URL",
    "PUBLIC_URL",
    "TWILIO_AUTH_TOKEN",
)


class Command(ShowupCommand):
    help = "Serves a simulated health system on this computer. Its data is kept apart."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=whole_number(1, 65535), help=f"Default {USUAL_PORT}.")

    def handle(self, *args: Any, port: int | None, **options: Any) -> None:
        # A host project's settings name no folder.
        data_dir = Path(getattr(settings, "DATA_DIR", "var")).resolve()
        if os.environ.get(INSIDE) != str(data_dir):
            self.start_apart(data_dir / "demo", free_port(port))
        call_command("migrate", verbosity=0)
        with self.progress("Simulating a health system"):
            logins = set_up(by=self.actor)
        call_command("train", f"--as-of={first_round()}", stdout=io.StringIO())
        with self.progress("Simulating a pilot"):
            pilot = live_past_pilot(by=self.actor)
        with self.progress("Simulating four weeks of calls"):
            live_past_nights()
        call_command("nightly")
        preview_reminders()
        token = issue_key(Source.objects.get(), "Demo", by=self.actor)[1]
        self.stdout.write(f"\nShowup is at http://{HOST}:{port}/admin/ with simulated data.\n\n")
        for role, username, password in logins:
            self.stdout.write(f"  {role:<13}  {username:<10}  {password}")
        self.stdout.write(f"\n  {'API key':<13}  {token}")
        report = f"http://{HOST}:{port}{reverse('admin:pilot_report', args=[pilot.pk])}"
        self.stdout.write(f"\nA finished pilot's report, for the analyst:\n\n  {report}")
        self.stdout.write("\nWhat a patient's link opens:\n\n")
        for shows, link in set_up_waitlist().items():
            self.stdout.write(f"  {shows:<13}  {link}")
        self.stdout.write("\nPress Ctrl-C to stop.")
        self.stdout.flush()
        application = ":".join(settings.WSGI_APPLICATION.rsplit(".", 1))
        server = f"gunicorn {application} --bind {HOST}:{port} --threads 4 --log-level warning"
        run_instead(["-m", *server.split()], os.environ)

    def start_apart(self, folder: Path, port: int) -> None:
        marker = folder / "simulated"
        if marker.exists():
            shutil.rmtree(folder)
        elif folder.exists():
            raise CommandError(f"{folder} was not made by the demo, so it is left alone.")
        folder.mkdir(mode=0o700, parents=True)
        marker.write_text("The demo deletes and remakes this folder each time it starts.\n")
        environment = {
            name: value for name, value in os.environ.items() if name not in LIVE_SETTINGS
        }
        environment |= {INSIDE: str(folder), "DATA_DIR": str(folder), "TIME_ZONE": ZONE}
        environment |= {
            "PUBLIC_URL": f"http://{HOST}:{port}",
            "PYTHONPATH": str(Path(apps.get_app_config("interventions").path).parent),
        }
        # Away from whatever packages of the same names are where it was started.
        os.chdir(folder)
        run_instead(["-m", "showup", "demo", f"--port={port}"], environment)


def free_port(wanted: int | None) -> int:
    """The port asked for or, if none was, the usual one unless it is taken."""
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        with suppress(OSError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise CommandError(f"Port {wanted} is in use.")


def run_instead(arguments: list[str], environment: Mapping[str, str]) -> NoReturn:
    """Replaces this process, so that nothing which has run Polars is ever forked."""
    os.execve(sys.executable, [sys.executable, *arguments], environment)  # noqa: S606
