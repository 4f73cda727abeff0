from datetime import timedelta
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from scheduling.api_keys import USUAL_OVERLAP, CannotRotate, rotate_key
from scheduling.console import whole_number
from scheduling.management.keys import KeyCommand


class Command(KeyCommand):
    help = "Prints a new API key with the same access as an old one, which soon stops working."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--overlap-days", type=whole_number(0, 90), default=USUAL_OVERLAP.days)

    def handle(self, *args: Any, **options: Any) -> None:
        old = self.key(options)
        try:
            _, token = rotate_key(old, timedelta(days=options["overlap_days"]), by=self.actor)
        except CannotRotate as refusal:
            raise CommandError(refusal) from None
        old.refresh_from_db()
        ends = timezone.localtime(old.expires_at)
        self.note(f"The old key works until {ends:%Y-%m-%d %H:%M %Z}.")
        self.stdout.write(token)
