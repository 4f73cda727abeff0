from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling.api_keys import SHOWN_CHARACTERS
from scheduling.console import ShowupCommand
from scheduling.models import ApiKey


class KeyCommand(ShowupCommand):
    """Acts on one key."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("key", help="How the key starts, as `list_api_keys` shows it.")

    def key(self, options: dict[str, Any]) -> ApiKey:
        start = options["key"].strip()[:SHOWN_CHARACTERS]
        if len(found := ApiKey.objects.filter(prefix=start)) != 1:
            raise CommandError(f"“{start}” is not how one key starts. See `list_api_keys`.")
        return found[0]
