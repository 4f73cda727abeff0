from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from scheduling import audit
from scheduling.api_keys import issue_key
from scheduling.console import ShowupCommand, short_name
from scheduling.models import Source


class Command(ShowupCommand):
    help = "Prints a new API key for a source. It can't be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", type=short_name, help="Who or what will use it.")
        parser.add_argument("--source", metavar="NAME", type=short_name, default="default")

    def handle(self, *args: Any, name: str, source: str, **options: Any) -> None:
        owner, is_new = Source.objects.get_or_create(name=source)
        if is_new:
            self.note(f"Created the source “{owner}”, in the time zone {owner.timezone}.")
        with transaction.atomic():
            key, token = issue_key(owner, name, by=self.actor)
            audit.record(audit.Action.ADDED, f"API key: {key}", by=self.actor, subject=key)
        self.stdout.write(token)
