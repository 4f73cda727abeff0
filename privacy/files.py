"""The files that watched folders have finished with. Each holds many patients."""

from collections.abc import Iterable

from django.db.models import QuerySet

from scheduling.folders.looking import CannotWatch, put_aside_at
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
            put_aside_at(file).unlink(missing_ok=True)
        except (OSError, CannotWatch):
            left.append(file)
    return left


def _is_gone(file: FolderFile) -> bool:
    try:
        return not put_aside_at(file).exists()
    except (OSError, CannotWatch):
        return False
