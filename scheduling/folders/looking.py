"""What is in a watched folder. Nothing outside the operator's root is ever looked at."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Self

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling.models import WatchedFolder

# A file that has changed as recently as this may still be being written.
SETTLES_AFTER = timedelta(minutes=1)
# What transfer tools and spreadsheets call a file while they write it.
UNFINISHED = (".*", "~*", "*.tmp", "*.temp", "*.part", "*.partial", "*.filepart", "*.crdownload")


class CannotWatch(Exception):
    """The message says why."""


@dataclass(frozen=True, order=True)
class Found:
    written_at: datetime
    path: Path
    size: int
    # Differs from `written_at` where a copy keeps its original's time.
    touched_at: datetime

    @classmethod
    def at(cls, path: Path) -> Self:
        status = path.lstat()
        written, touched = (
            datetime.fromtimestamp(stamp, UTC) for stamp in (status.st_mtime, status.st_ctime)
        )
        return cls(written, path, status.st_size, touched)

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")

    @property
    def has_settled(self) -> bool:
        # A sender's clock may be ahead of ours, and its files must not wait for ever.
        now = timezone.now()
        return all(abs(now - at) >= SETTLES_AFTER for at in (self.written_at, self.touched_at))

    @property
    def is_unchanged(self) -> bool:
        with suppress(FileNotFoundError):
            return self == self.at(self.path)
        return False


def confined(*parts: str) -> Path:
    """A path under the root, after following any links."""
    if not settings.WATCHED_ROOT:
        raise CannotWatch(_("Whoever runs the server must first set WATCHED_ROOT."))
    root = Path(os.path.realpath(settings.WATCHED_ROOT))
    if not (path := Path(os.path.realpath(root.joinpath(*parts)))).is_relative_to(root):
        raise CannotWatch(_("The folder leads outside the server's root for watched folders."))
    return path


def files_in(folder: WatchedFolder) -> list[Found]:
    """Oldest first."""
    try:
        with os.scandir(confined(folder.name)) as entries:
            plain = [entry for entry in entries if entry.is_file(follow_symlinks=False)]
    except OSError as error:
        raise CannotWatch(_("The folder can't be read: %s.") % error.strerror) from None
    found = []
    for entry in plain:
        if _fits(entry.name, folder.pattern) and not _fits(entry.name, *UNFINISHED):
            with suppress(FileNotFoundError):
                found.append(Found.at(Path(entry.path)))
    return sorted(found)


def waiting_in(folder: WatchedFolder) -> list[Found]:
    """The same, but nothing if the folder can't be read. Monitoring says so."""
    with suppress(CannotWatch):
        return files_in(folder)
    return []


def ready_in(folder: WatchedFolder) -> list[Found]:
    """A file that is still being written holds back those after it."""
    return list(takewhile(lambda file: file.has_settled, waiting_in(folder)))


def _fits(name: str, *patterns: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
