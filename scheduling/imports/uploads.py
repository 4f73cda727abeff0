"""Imports a file that was sent from a page."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from scheduling.imports.layout import Shape
from scheduling.imports.profiles import Profile, load_profile
from scheduling.imports.tables import read_table
from scheduling.ingest import Delivery, Refused, ingest
from scheduling.ingest.delivery import DateOrder
from scheduling.jobs import Background, JobFailed
from scheduling.models import Batch, Job, Source

LARGEST_UPLOAD_MB = 200


@Background
def import_upload(
    job: Job,
    *,
    file_name: str,
    source: str,
    profile: str = "",
    date_order: DateOrder | None = None,
    is_history: bool = False,
    timezone: str = "",
    country: str = "",
) -> dict[str, Any]:
    """The time zone and country are for the clinics that the file creates."""
    try:
        mapping = load_profile(profile) if profile else Profile()
        table = read_table(job.take_upload(), mapping, Shape.of("appointments"))
        job.expect(len(table.rows))
        reading = replace(
            mapping.reading(),
            date_order=date_order or mapping.date_order,
            country=mapping.country or country,
        )
        if timezone:
            Source.objects.update_or_create(name=source, defaults={"timezone": timezone})
        delivery = Delivery(
            table.rows, source, Batch.Channel.FILE, job.started_by, reading, file_name, is_history
        )
        receipt = ingest(delivery, on_progress=job.advance)
    except Refused as refusal:
        raise JobFailed(_("Nothing was imported. %s") % refusal) from None
    return {"batch": receipt.batch_id, "ignored_columns": table.layout.ignored[:50]}
