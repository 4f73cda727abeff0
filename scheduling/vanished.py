"""What staff find out about bookings that have vanished from their source's file."""

from django.db import transaction
from django.utils import timezone

from scheduling import audit, bulk
from scheduling.ingest import Delivery, ingest, wait_for_open_chunks
from scheduling.ingest.changes import delivery_ended, note_changes
from scheduling.ingest.records import rows_from_records
from scheduling.models import Batch
from scheduling.models.disappearances import DisappearanceQuerySet
from scheduling.statuses import Status


@transaction.atomic
def vouch_for(vanished: DisappearanceQuerySet, *, by: str) -> int:
    """They are still booked, and may be called about again."""
    vanished = _reviewed(vanished, "Vanished bookings found to be still booked", by)
    visits = bulk.read(vanished, "batch", id="appointment", day="appointment__day")
    for (batch,), theirs in visits.group_by("batch"):
        note_changes(theirs, Batch.objects.get(pk=batch))
    delivery_ended.send(Batch)
    return vanished.update(known_until=timezone.now(), vouched_by=by)


@transaction.atomic
def record_as_cancelled(vanished: DisappearanceQuerySet, *, by: str) -> int:
    """Who cancelled and when stay unknown, so none counts as a miss."""
    vanished = _reviewed(vanished, "Vanished bookings recorded as cancelled", by)
    visits = bulk.read(vanished, id="appointment__external_id", source="batch__source__name")
    for (source,), theirs in visits.group_by("source"):
        records = [{"appointment_id": id, "status": Status.CANCELLED} for id in theirs["id"]]
        ingest(Delivery(rows_from_records(records), str(source), Batch.Channel.ADMIN, by))
    return len(visits)


def _reviewed(vanished: DisappearanceQuerySet, what: str, by: str) -> DisappearanceQuerySet:
    """Those that no delivery has brought back since the page was opened."""
    wait_for_open_chunks()
    vanished = vanished.open()
    if patients := list(vanished.values_list("appointment__patient", flat=True)):
        audit.record(audit.Action.CHANGED, f"{what}: {len(patients)}", by=by, patients=patients)
    return vanished
