import io
import sys
from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling import audit, bulk
from scheduling.console import ShowupCommand
from scheduling.export import csv_blocks
from scheduling.models import Appointment, Source


class Command(ShowupCommand):
    help = "Writes current appointments to standard output as standard CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--source", metavar="NAME", help="Only this source's appointments.")

    def handle(self, *args: Any, source: str | None, **options: Any) -> None:
        appointments = Appointment.objects.all()
        if source:
            if not Source.objects.filter(name=source).exists():
                raise CommandError(f"There is no source named “{source}”.")
            appointments = appointments.filter(source__name=source)
        patients = bulk.read(appointments.filter(is_current=True), "patient_id")["patient_id"]
        what = f"Appointments from {source}" if source else "Every appointment"
        audit.record(audit.Action.EXPORTED, what, by=self.actor, patients=patients.unique())
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        for block in csv_blocks(appointments):
            self.stdout.write(block, ending="")
