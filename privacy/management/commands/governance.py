from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from privacy.governance import as_document
from scheduling.console import ShowupCommand, output_path


class Command(ShowupCommand):
    help = "Writes what a privacy or clinical-safety review asks for, as one HTML page or as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--output", type=output_path, help="Instead of standard output.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, output: Path | None, json: bool, **options: Any) -> None:
        document = as_document("json" if json else "html", by=self.actor)
        if output:
            output.write_text(document, "utf-8")
        else:
            self.stdout.write(document)
