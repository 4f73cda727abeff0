"""Keeps a file that was sent from a page, while someone says how to read it."""

from typing import Any

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scheduling.chores import Chore
from scheduling.imports.layout import Shape, suggest_status_map
from scheduling.imports.profiles import Profile
from scheduling.imports.sheets import BETWEEN_CELLS
from scheduling.imports.tables import NO_ROWS, fitting_sheets, open_sheets, records_of
from scheduling.ingest import Refused
from scheduling.models import Source, Upload

PIECE_BYTES = 4 * 2**20
SAMPLE_ROWS = 1000
SAMPLE_RECORD_CHARACTERS = 20_000
sweeping = Chore("scheduling.imports.uploads.delete_abandoned_uploads")


def add_upload(
    content: bytes, file_name: str, profile: Profile, *, source: Source, by: str, **more: Any
) -> Upload:
    """Saves the source too. Raises `Refused`, keeping nothing, if the file can't be opened."""
    profile, opened = _open(content, profile)
    if "status" in Shape.of(profile.kind).names and not (profile.status_map or source.status_map):
        profile = profile.changed(status_map=suggest_status_map(opened["headers"]))
    with transaction.atomic():
        source.save()
        upload = Upload.objects.create(
            sent_by=by, file_name=file_name, source=source, mapping=_kept(profile), **opened, **more
        )
        for at in range(0, len(content), PIECE_BYTES):
            upload.pieces.create(content=content[at : at + PIECE_BYTES])
    return upload


def profile_of(upload: Upload) -> Profile:
    return Profile.model_validate(upload.mapping)


def change_upload(upload: Upload, profile: Profile, **fields: Any) -> None:
    """A dry run stands only for as long as nothing changes."""
    fields["mapping"] = _kept(profile)
    if any(getattr(upload, name) != value for name, value in fields.items()):
        fields["dry_run"] = {}
    keep_upload(upload, **fields)


def keep_upload(upload: Upload, **fields: Any) -> None:
    """Someone is still at work on it."""
    Upload.objects.filter(pk=upload.pk).update(changed_at=timezone.now(), **fields)
    for name, value in fields.items():
        setattr(upload, name, value)


def choose_sheet(upload: Upload, name: str) -> None:
    profile, opened = _open(upload.content(), profile_of(upload).changed(sheet=name))
    change_upload(upload, profile, statuses={}, **opened)


def delete_uploads(uploads: QuerySet[Upload]) -> None:
    # Django would read every sample in order to delete it.
    uploads.only("pk").delete()


@shared_task(time_limit=60)
def delete_abandoned_uploads() -> None:
    # Looking first spares SQLite's write lock.
    if (abandoned := Upload.objects.abandoned()).exists():
        delete_uploads(abandoned)


def _open(content: bytes, profile: Profile) -> tuple[Profile, dict[str, Any]]:
    shape = Shape.of(profile.kind)
    sheets = open_sheets(content, profile, shape)
    sheet = fitting_sheets(sheets, profile, shape)[0]
    if (records := next(filter(len, records_of(sheet)), None)) is None:
        raise Refused(NO_ROWS)
    sample = [
        [line, record[:SAMPLE_RECORD_CHARACTERS].split(BETWEEN_CELLS)]
        for line, record in records.head(SAMPLE_ROWS).iter_rows()
    ]
    names = [each.name for each in sheets] if len(sheets) > 1 else []
    profile = profile.changed(sheet=sheet.name) if names else profile
    return profile, {"sheets": names, "headers": sheet.headers, "sample": sample}


def _kept(profile: Profile) -> dict[str, Any]:
    return profile.model_dump(mode="json", exclude_defaults=True)
