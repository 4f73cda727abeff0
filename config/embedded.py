"""What the set-up with no settings keeps in its data folder."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.core.management.utils import get_random_secret_key


def secret_keys(data_dir: Path, given: str) -> list[str]:
    """The one to use, then those that it replaced. The file has one on each line."""
    path = data_dir / "secret_key"
    if not (given or path.exists()):
        # Linking a finished file lets processes that start together agree on one key.
        with NamedTemporaryFile("w", dir=data_dir) as draft, suppress(FileExistsError):
            draft.write(get_random_secret_key())
            draft.flush()
            os.link(draft.name, path)
    stored = path.read_text().splitlines() if path.exists() else []
    return list(dict.fromkeys(filter(None, [given, *stored])))


def database(data_dir: Path) -> dict[str, Any]:
    path = data_dir / "showup.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
