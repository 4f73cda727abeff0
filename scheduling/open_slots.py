"""Takes a source's word on which times are free."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from scheduling import audit
from scheduling.bulk import Among
from scheduling.models import ClinicCode, OpenSlot

DESCRIPTION = ("external_id", "start", "duration_minutes", "provider", "visit_type")


@transaction.atomic
def publish(code: ClinicCode, slots: Iterable[OpenSlot], *, by: str) -> None:
    """Replaces the clinic's. An unchanged one keeps its row, as a caller may be offering it."""
    ClinicCode.objects.select_for_update(no_key=True).get(pk=code.pk)
    theirs, now = OpenSlot.objects.filter(clinic_code=code), timezone.now()
    held = {_described(slot): slot.pk for slot in theirs}
    sent = {_described(slot): slot for slot in slots}
    gone = [pk for description, pk in held.items() if description not in sent]
    added = [slot for description, slot in sent.items() if description not in held]
    theirs.filter(Among("pk", gone)).delete()
    theirs.update(published_at=now)
    for slot in added:
        slot.clinic_code, slot.published_at = code, now
    OpenSlot.objects.bulk_create(added)
    if gone or added:
        counts = {"open slots": (len(held), len(sent))}
        audit.record(audit.Action.CHANGED, "Open slots", by=by, subject=code.clinic, changes=counts)


def _described(slot: OpenSlot) -> tuple:
    return tuple(getattr(slot, name) for name in DESCRIPTION)
