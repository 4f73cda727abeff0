"""What the import wizard starts."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from scheduling.imports.importing import import_file
from scheduling.imports.previews import count_statuses
from scheduling.imports.tables import Table
from scheduling.imports.uploads import delete_uploads, profile_of
from scheduling.ingest import Receipt, Refused
from scheduling.jobs import Background, JobFailed
from scheduling.models import Job, Upload

REJECTIONS_KEPT = 20


@Background
def try_upload(job: Job, *, upload_id: str) -> dict[str, Any]:
    """What it finds can quote the file, so that is kept with the upload and goes with it."""
    upload = _upload(upload_id)
    statuses: dict[str, int] = {}
    try:
        receipt = _import(upload, job, statuses, dry_run=True)
    except Refused as refusal:
        found: dict[str, Any] = {"refusal": str(refusal)}
    else:
        found = {
            "counts": receipt.counts,
            "held": int(receipt.rows["is_held"].sum()),
            "rejections": receipt.rejections.head(REJECTIONS_KEPT).to_dicts(),
            "quality": receipt.quality,
        }
    unchanged = Upload.objects.filter(pk=upload.pk, is_history=upload.is_history)
    if list(unchanged.values_list("mapping", flat=True)) == [upload.mapping]:
        unchanged.update(dry_run=found, statuses=statuses)
    return {}


@Background
def import_upload(job: Job, *, upload_id: str) -> dict[str, Any]:
    """After a refusal the upload stays, for its settings to be put right."""
    try:
        receipt = _import(_upload(upload_id), job, {}, dry_run=False)
    except Refused as refusal:
        raise JobFailed(_("Nothing was imported. %s") % refusal) from None
    result = {"batch": receipt.batch_id}
    with transaction.atomic():
        delete_uploads(Upload.objects.filter(pk=upload_id))
        job.finish(result)
    return result


def _upload(upload_id: str) -> Upload:
    if not (upload := Upload.objects.filter(pk=upload_id).first()):
        raise JobFailed(_("The file was discarded before this began."))
    return upload


def _import(upload: Upload, job: Job, statuses: dict[str, int], dry_run: bool) -> Receipt:
    def on_read(table: Table) -> None:
        job.expect(len(table.rows))
        statuses.update(count_statuses(table.rows))

    return import_file(
        upload.content(),
        profile_of(upload),
        source=upload.source.name,
        by=job.started_by,
        file_name=upload.file_name,
        is_history=upload.is_history,
        dry_run=dry_run,
        on_read=on_read,
        on_progress=job.advance,
    )
