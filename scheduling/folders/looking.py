"""What is in a watched folder. Nothing outside the operator's root is ever looked at."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Self

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling.models import FolderFile, WatchedFolder

# A file that has changed as recently as this may still be being written.
SETTLES_AFTER = timedelta(minutes=1)
# A transfer that stalled for longer may still go on, for as long as this.
RESUMES_WITHIN = timedelta(hours=12)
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
    # If its first part was read and moved aside while its transfer had stalled.
    first_part: FolderFile | None = field(default=None, compare=False)

    @classmethod
    def at(cls, path: Path) -> Self:
        status = path.lstat()
        written, touched = (
            datetime.fromtimestamp(stamp, UTC) for stamp in (status.st_mtime, status.st_ctime)
        )
        return cls(written, path, status.st_size, touched)

    @property
    def name(self) -> str:
        if self.first_part:
            return self.first_part.name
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


def put_aside_at(record: FolderFile) -> Path:
    return confined(record.folder.name, record.state) / f"{record.pk}-{record.name[-100:]}"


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
    """With those that have grown since. Monitoring says if the folder can't be read."""
    with suppress(CannotWatch):
        return sorted([*files_in(folder), *_grown_in(folder)])
    return []


def ready_in(folder: WatchedFolder) -> list[Found]:
    """A file that is still being written holds back those after it."""
    return list(takewhile(lambda file: file.has_settled, waiting_in(folder)))


def _grown_in(folder: WatchedFolder) -> Iterator[Found]:
    """A sender that has a file open goes on writing to it wherever it is moved."""
    recent = folder.files.filter(is_moved=True, finished_at__gt=timezone.now() - RESUMES_WITHIN)
    for record in recent:
        with suppress(OSError, CannotWatch):
            path = put_aside_at(record)
            if not path.is_symlink() and (file := Found.at(path)).size > record.size:
                yield replace(file, first_part=record)


def _fits(name: str, *patterns: str) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)
