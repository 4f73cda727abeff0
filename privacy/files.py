"""The files that watched folders have finished with. Each holds many patients."""

from collections.abc import Iterable
from pathlib import Path

from django.db.models import QuerySet

from scheduling.folders.looking import CannotWatch, confined, put_aside_at
from scheduling.models import FolderFile


def put_aside() -> QuerySet[FolderFile]:
    return FolderFile.objects.filter(is_moved=True).select_related("folder")


def still_there(files: Iterable[FolderFile]) -> list[FolderFile]:
    """With any that can't be looked for, which must not be taken as gone."""
    return [file for file in files if not _is_gone(file)]


def delete_files(files: Iterable[FolderFile]) -> list[FolderFile]:
    """Returns those that could not be deleted."""
    left = []
    for file in files:
        try:
            _path_of(file).unlink(missing_ok=True)
        except (OSError, CannotWatch):
            left.append(file)
    return left


def _is_gone(file: FolderFile) -> bool:
    try:
        return not _path_of(file).exists()
    except (OSError, CannotWatch):
        return False


def _path_of(file: FolderFile) -> Path:
    """Raises if its folder is missing, as when this process does not have it mounted."""
    confined(file.folder.name).stat()
    return put_aside_at(file)
