from typing import Any

from django.core.management.base import CommandError, CommandParser

from privacy.management.one_patient import PatientCommand
from privacy.requests.consequences import Consequences, consequences_for
from privacy.requests.erasing import CannotErase, erase
from privacy.requests.person import Person


class Command(PatientCommand):
    help = "Erases one patient from every table, and stops their sources from sending them again."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Count, and erase nothing.")
        parser.add_argument("--yes", action="store_true", help="Don't ask for confirmation.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, id: str, dry_run: bool, yes: bool, **options: Any) -> None:
        person = self.person_named(id, options["source"])
        try:
            expected = consequences_for(person)
            if not (dry_run or yes):
                self.confirm(person, expected)
            erasure = None if dry_run else erase(person, by=self.actor)
        except CannotErase as refusal:
            raise CommandError(f"Nothing was erased. {refusal}") from None

        files_left = erasure.files_left if erasure else 0
        figures = {
            "erasure": erasure and erasure.pk,
            "rows": erasure.counts if erasure else expected.counts,
            "files": expected.files,
            "files_left": files_left,
        }
        ending = f"This is erasure {erasure.pk}." if erasure else "This was a dry run."
        self.report(figures, f"{in_words(expected)}\n{ending}", options["json"])
        if files_left:
            raise CommandError(f"Files in watched folders that could not be deleted: {files_left}.")

    def confirm(self, person: Person, expected: Consequences) -> None:
        warning = "This can't be undone. Type yes to erase them."
        self.require_yes(f"{person}\n{in_words(expected)}\n{warning}", "Nothing was erased.")


def in_words(expected: Consequences) -> str:
    return "\n".join([*(f"  {title}: {n:,}" for title, n in expected.by_title), *expected.warnings])
