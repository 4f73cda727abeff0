"""Imports each watched folder's files once, in order, and moves them aside."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling.folders.looking import CannotWatch, Found, put_aside_at, ready_in
from scheduling.imports.importing import import_file
from scheduling.imports.profiles import Profile, load_profile, profile_names
from scheduling.ingest import Receipt, Refused
from scheduling.jobs import Background
from scheduling.models import FolderFile, Job, WatchedFolder
from scheduling.undo.applying import undo_import
from scheduling.undo.plan import CannotUndo

logger = logging.getLogger(__name__)
State = FolderFile.State
# So that a file which crashes its worker can't hold up the folder for ever.
MOST_ATTEMPTS = 3
ACTOR = "watched folder"


class StillBeingWritten(Exception):
    pass


def watched() -> QuerySet[WatchedFolder]:
    return (
        WatchedFolder.objects.filter(is_on=True, source__is_test=False)
        .select_related("source")
        .order_by("pk")
    )


def collect_files(*, by: str) -> None:
    """Does nothing while another process is at it."""
    if any(ready_in(folder) for folder in watched()):
        import_ready_files.run_here(by=by)


@Background
def import_ready_files(job: Job) -> dict[str, Any]:
    for folder in watched():
        for file in ready_in(folder):
            try:
                _collect(file, folder)
            except StillBeingWritten:
                break
            except Exception:
                logger.exception("A file in watched folder %s could not be imported.", folder.pk)
                break
    return {}


def _collect(file: Found, folder: WatchedFolder) -> None:
    record, _new = folder.files.get_or_create(
        name=file.name, written_at=file.written_at, size=file.size, is_moved=False
    )
    if record.state == State.READING:
        this = FolderFile.objects.filter(pk=record.pk)
        this.update(attempts=F("attempts") + 1)
        try:
            verdict = _verdict(file, folder, record.attempts)
        except StillBeingWritten:
            this.delete()
            raise
        this.update(finished_at=timezone.now(), **verdict)
        record.refresh_from_db()
    _move_aside(file, record)


def _verdict(file: Found, folder: WatchedFolder, attempts: int) -> dict[str, Any]:
    if attempts >= MOST_ATTEMPTS:
        error = _("Its import failed %d times. The server's log says where.") % attempts
        return {"state": State.REFUSED, "error": error}
    try:
        receipt = _import(file, folder)
    except Refused as refusal:
        _check_unchanged(file)
        return {"state": State.REFUSED, "error": str(refusal).replace("\0", "")}
    # Held rows are safely stored, and raise an alert of their own.
    if receipt.all_rejected and not receipt.rows["is_held"].any():
        error = _("Every row was rejected.")
        return {"state": State.REFUSED, "error": error, "batch": receipt.batch_id}
    if file.first_part and file.first_part.batch:
        # This leaves all that the whole file has restated, and takes back a row that was cut short.
        with suppress(CannotUndo):
            undo_import(file.first_part.batch, by=ACTOR)
    return {"state": State.IMPORTED, "batch": receipt.batch_id}


def _import(file: Found, folder: WatchedFolder) -> Receipt:
    # By name only: a path would be a way out of the root.
    if folder.profile and folder.profile not in profile_names():
        raise Refused(_("There is no longer a profile named “%s”.") % folder.profile)
    return import_file(
        file.path,
        load_profile(folder.profile) if folder.profile else Profile(),
        source=folder.source.name,
        by=ACTOR,
        file_name=file.name,
        extracted_at=min(_extracted_at(file), timezone.now()),
        on_read=lambda table: _check_unchanged(file),
    )


def _extracted_at(file: Found) -> datetime:
    """A copy may end by taking its original's time, and must still outrank its own first part."""
    if not file.first_part:
        return file.written_at
    return max(file.written_at, file.first_part.written_at + timedelta(seconds=1))


def _check_unchanged(file: Found) -> None:
    if not file.is_unchanged:
        raise StillBeingWritten


def _move_aside(file: Found, record: FolderFile) -> None:
    # The sender may have written the next file over this one while it was being imported.
    if file.is_unchanged:
        try:
            aside = put_aside_at(record)
            aside.parent.mkdir(exist_ok=True)
            file.path.rename(aside)
        except (OSError, CannotWatch):
            return  # Monitoring says so, and the next round tries again.
    FolderFile.objects.filter(pk=record.pk).update(is_moved=True)
