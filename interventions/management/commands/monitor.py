from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from interventions.monitoring import monitor
from scheduling.console import ShowupCommand

MARKS = {True: "ok", False: "ALERT", None: "-"}


class Command(ShowupCommand):
    help = "Checks live scores and feeds, raises or clears alerts, and e-mails new ones."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json_argument(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        findings = monitor()
        text = "\n".join(f"{MARKS[f.is_fine]:<6}{f.check}: {f.message}" for f in findings)
        self.report({"findings": [asdict(finding) for finding in findings]}, text, json)
