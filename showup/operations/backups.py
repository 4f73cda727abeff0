"""Copies the embedded set-up while it is in use."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from django.db import connection

from scheduling import audit
from scheduling.digests import secret_keys


class BackupFailed(Exception):
    """The message is for the operator."""


def back_up(folder: Path, *, by: str) -> None:
    """Makes a folder that can serve as `DATA_DIR`. It appears whole and checked, or not at all."""
    if connection.vendor != "sqlite":
        raise BackupFailed("This backs up SQLite. For PostgreSQL, use pg_dump.")
    if folder.exists():
        raise BackupFailed(f"{folder} exists, and is left alone. Name a new folder.")
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(mkdtemp(prefix=".unfinished-", dir=folder.parent))
        try:
            audit.record(audit.Action.EXPORTED, "Backup of the whole database", by=by)
            _copy_into(draft)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except (OSError, sqlite3.Error) as error:
        raise BackupFailed(f"No backup was made: {error}") from None


def _copy_into(folder: Path) -> None:
    database, key = folder / Path(connection.settings_dict["NAME"]).name, folder / "secret_key"
    for private in database, key:
        private.touch(mode=0o600)
    key.write_text("\n".join(secret_keys()))
    with closing(sqlite3.connect(database)) as copy:
        # In one step, which reads one snapshot and holds up no writer.
        connection.connection.backup(copy)
        if copy.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            raise BackupFailed("The database is damaged. Keep your earlier backups.")
