from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling.console import ShowupCommand, whole_number
from scheduling.models import Batch
from scheduling.undo.applying import undo_import
from scheduling.undo.plan import CannotUndo, Plan
from scheduling.undo.summary import Summary, summarise


class Command(ShowupCommand):
    help = "Takes back an import. Staff's calls, scores and later deliveries are kept."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("number", type=whole_number(1, 2**62), help="As the import printed it.")
        add("--dry-run", action="store_true", help="Report what would happen and change nothing.")
        add("--yes", action="store_true", help="Don't ask for confirmation.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, number: int, dry_run: bool, yes: bool, **options: Any) -> None:
        if not (batch := Batch.objects.filter(pk=number).first()):
            raise CommandError(f"There is no import {number}. They are under Imports in the admin.")
        try:
            if not (dry_run or yes):
                self.note(in_words(batch, summarise(Plan(batch))))
                self.require_yes("Type yes to undo it.", "Nothing was undone.")
            with self.progress("Undoing"):
                summary = summarise(Plan(batch)) if dry_run else undo_import(batch, by=self.actor)
        except CannotUndo as refusal:
            raise CommandError(f"Nothing was undone. {refusal}") from None
        ending = "This was a dry run: nothing changed." if dry_run else "The import was undone."
        self.report(summary.counts, f"{in_words(batch, summary)}\n{ending}", options["json"])


def in_words(batch: Batch, summary: Summary) -> str:
    lines = [f"Import {batch.pk}: {batch}, from {batch.source}."]
    for heading, counts in (("Changes:", summary.changes), ("Stays:", summary.stays)):
        lines += [heading] * bool(counts) + [f"  {label}: {count:,}" for label, count in counts]
    if summary.is_partial:
        lines.append("To undo what stays, undo the later imports and then this one again.")
    return "\n".join(lines)
