import io
import os
import secrets
import shutil
import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.management import call_command
from django.core.management.base import CommandError, CommandParser

from interventions.models import ClinicRules, Team
from interventions.roles import ADMINISTRATOR, CALLER
from scheduling.api_keys import issue_key
from scheduling.console import ShowupCommand, whole_number
from scheduling.models import Clinic, Source
from scheduling.simulation.world import ZONE

APPOINTMENTS, CLINICS = 30_000, 4
HOST, USUAL_PORT = "127.0.0.1", 8000
# Set in the process that this command starts with the demo's own settings.
INSIDE = "SHOWUP_DEMO_DIR"
LIVE_SETTINGS = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "ALLOWED_HOSTS", "EMAIL_URL")


class Command(ShowupCommand):
    help = "Serves a simulated health system on this computer. Its data is kept apart."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=whole_number(1, 65535), help=f"Default {USUAL_PORT}.")

    def handle(self, *args: Any, port: int | None, **options: Any) -> None:
        if os.environ.get(INSIDE) != str(settings.DATA_DIR):
            self.start_apart(free_port(port))
        call_command("migrate", verbosity=0)
        call_command("simulate", f"--appointments={APPOINTMENTS}", f"--clinics={CLINICS}")
        central = Team.objects.create(name="Central outreach", timezone=ZONE)
        for clinic in Clinic.objects.all()[: CLINICS - 1]:
            ClinicRules.objects.create(clinic=clinic, team=central)
        call_command("train", stdout=io.StringIO())
        call_command("nightly")
        token = issue_key(Source.objects.get(), "Demo", by=self.actor)[1]
        self.stdout.write(
            f"\nShowup is at http://{HOST}:{port}/admin/ with simulated data.\n\n"
            f"  Caller         caller  {self.add_user('caller', CALLER)}\n"
            f"  Administrator  admin   {self.add_user('admin', ADMINISTRATOR)}\n"
            f"  API key        {token}\n\nPress Ctrl-C to stop."
        )
        self.stdout.flush()
        server = f"gunicorn config.wsgi --bind {HOST}:{port} --threads 4 --log-level warning"
        run_instead(["-m", *server.split()], os.environ)

    def start_apart(self, port: int) -> None:
        folder = Path(settings.DATA_DIR, "demo")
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
            "PYTHONPATH": str(settings.BASE_DIR),
            "DJANGO_SETTINGS_MODULE": "config.settings",
        }
        run_instead(["-m", "django", "demo", f"--port={port}"], environment)

    def add_user(self, name: str, role: str) -> str:
        password = secrets.token_urlsafe(12)
        user = get_user_model().objects.create_user(
            name, password=password, is_staff=True, is_superuser=role == ADMINISTRATOR
        )
        user.groups.add(Group.objects.get(name=role))
        for clinic in Clinic.objects.all():
            clinic.staff.add(user)
        return password


def free_port(wanted: int | None) -> int:
    """The port asked for or, if none was, the usual one unless it is taken."""
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        with suppress(OSError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise CommandError(f"Port {wanted} is in use.")


def run_instead(arguments: list[str], environment: Mapping[str, str]) -> NoReturn:
    """Replaces this process, so that nothing which has run Polars is ever forked."""
    os.execve(sys.executable, [sys.executable, *arguments], environment)  # noqa: S606
