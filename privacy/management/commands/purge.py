from typing import Any

from django.core.management.base import CommandError, CommandParser

from privacy.models import Retention
from privacy.retention.periods import first_day_kept, holding_pilot
from privacy.retention.purging import count_due, purge
from privacy.retention.rules import RULE_NAMED, titled
from scheduling.console import ShowupCommand


class Command(ShowupCommand):
    help = "Deletes what has outlived its retention period. It can be stopped and run again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="Count, and delete nothing.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, dry_run: bool, json: bool, **options: Any) -> None:
        periods, files_left = Retention.current(), 0
        if pilot := holding_pilot(periods):
            self.note(f"Visits since the pilot “{pilot}” began are kept for its report.")
        if dry_run:
            counts = count_due(periods)
        else:
            with self.progress("Purging") as advance:
                done = purge(by=self.actor, on_progress=advance)
            counts, files_left = dict.fromkeys(RULE_NAMED, 0) | done.counts, done.files_left

        lines = [f"  {title}: {count:,}" for title, count in titled(counts)]
        heading = "This was a dry run. A purge would delete:" if dry_run else "Deleted:"
        figures = {
            "dry_run": dry_run,
            "first_day_kept": first_day_kept(periods),
            "files_left": files_left,
            **counts,
        }
        self.report(figures, "\n".join([heading, *lines]) if lines else "Nothing is due.", json)
        if files_left:
            raise CommandError(f"Files that could not be deleted: {files_left:,}.")
