from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling.console import ShowupCommand
from showup.operations.backups import BackupFailed, back_up


class Command(ShowupCommand):
    help = "Copies the SQLite database and the secret key into a new folder. Safe while in use."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        try:
            back_up(folder, by=self.actor)
        except BackupFailed as failure:
            raise CommandError(failure) from None
        self.stdout.write(f"Backed up to {folder}. It holds patient data and the secret key.")
