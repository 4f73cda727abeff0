from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from scheduling.console import ShowupCommand
from showup.operations.restoring import settle_after_restore

SUMMARY = """\
Channels put into preview: {channels_paused:,}.
Messages that may have gone already, and will not be sent: {messages_skipped:,}.
Everyone is logged out. Import what has changed since the backup, repeat the erasures made
since, and run this again. Then make the channels live."""


class Command(ShowupCommand):
    help = "Keeps a restored database from sending messages again. Run it before any service."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--resend",
            action="store_true",
            help="Let messages that are due go once a channel is live, though some may go twice.",
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, resend: bool, json: bool, **options: Any) -> None:
        figures = asdict(settle_after_restore(resend=resend, by=self.actor))
        self.report(figures, SUMMARY.format(**figures), json)
