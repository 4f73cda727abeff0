"""What the management commands share."""

import getpass
import json
import os
import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console
from rich.progress import Progress

from scheduling.chores import wait_for_chores
from scheduling.places import check_zone


class ShowupCommand(BaseCommand):
    # Left to `check` and `migrate`: they import every page, which a command never uses.
    requires_system_checks: list[str] = []
    needs_database = True

    @property
    def actor(self) -> str:
        return f"{getpass.getuser()} (command line)"

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.needs_database:
            self.require_database()
        try:
            return super().execute(*args, **options)
        finally:
            wait_for_chores()

    def require_database(self) -> None:
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise CommandError(f"The database can't be reached: {error}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            raise CommandError("The database is not set up for this version. Run `migrate` first.")

    def add_json_argument(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print one JSON object.")

    def report(self, figures: dict[str, Any], text: str, as_json: bool) -> None:
        self.stdout.write(json.dumps(figures, default=str) if as_json else text)

    def note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def require_yes(self, question: str, refusal: str) -> None:
        """Only a person at a terminal can answer, so a script has to pass --yes."""
        if not sys.stdin.isatty():
            raise CommandError(f"{refusal} Add --yes to go ahead.")
        self.note(question)
        if sys.stdin.readline().strip().lower() != "yes":
            raise CommandError(refusal)

    @contextmanager
    def progress(self, title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        console = Console(stderr=True)
        with Progress(
            console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task(title, total=total)
            yield lambda steps: bar.advance(task, steps)


def iso_date(text: str) -> date:
    with suppress(ValueError):
        if 1900 <= (day := date.fromisoformat(text)).year < 2200:
            return day
    raise ArgumentTypeError(f"“{text}” is not a date like 2027-03-09")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"“{text}” is not a whole number from {least} to {most:,}")
        return int(text)

    return parse


def short_name(text: str) -> str:
    if not 1 <= len(text.strip()) <= 100:
        raise ArgumentTypeError("a name has 1 to 100 characters")
    return text.strip()


def output_path(text: str) -> Path:
    """Checked before the work starts, not after it."""
    path = Path(text)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ArgumentTypeError(f"can't write a file at {text}")
    return path


def zone(text: str) -> str:
    try:
        return check_zone(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None
