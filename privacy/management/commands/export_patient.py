from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from privacy.management.one_patient import PatientCommand
from privacy.requests.exporting import export
from scheduling.console import output_path


class Command(PatientCommand):
    help = "Exports all that is held about one patient, as a page to read or as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--output", type=output_path, help="Instead of standard output.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, id: str, output: Path | None, json: bool, **options: Any) -> None:
        person = self.person_named(id, options["source"])
        if not (document := export(person, "json" if json else "html", by=self.actor)):
            raise CommandError("Nothing is held about this patient.")
        if output:
            output.touch(mode=0o600)
            output.write_text(document, "utf-8")
        else:
            self.stdout.write(document)
