"""The front desk's word on a visit, which goes through ingest like any other."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from scheduling import audit
from scheduling.clock import local_date
from scheduling.ingest import Delivery, ingest
from scheduling.ingest.records import rows_from_records
from scheduling.models import Appointment, Batch, Source
from scheduling.statuses import ABSENT, CAME, Status


class CannotMark(Exception):
    """The message is for the front desk."""


@transaction.atomic
def mark(visit: Appointment, status: str, *, was: str, by: str) -> None:
    """Refuses if the visit is no longer as it `was` when the desk looked at it."""
    Source.objects.select_for_update(no_key=True).get(pk=visit.source_id)
    visit.refresh_from_db(fields=["status", "is_current", "day", "start"])
    if visit.status == status:
        return
    if visit.status != was or not visit.is_current:
        raise CannotMark(_("This visit changed after the page was opened. Check it again."))
    if reason := too_early_for(status, visit):
        raise CannotMark(reason)

    rows = rows_from_records([{"appointment_id": visit.external_id, "status": status}])
    receipt = ingest(Delivery(rows, visit.source.name, Batch.Channel.ADMIN, by))
    if receipt.all_rejected:
        raise CannotMark(receipt.rejections["cause"].item())
    visit.status = status
    audit.record(
        audit.Action.CHANGED,
        "Outcome",
        by=by,
        patients=[visit.patient_id],
        subject=visit,
        changes={"outcome": (Status(was).label, Status(status).label)},
    )


def too_early_for(status: str, visit: Appointment) -> str | None:
    now = timezone.now()
    if status in (*CAME, *ABSENT) and visit.day > local_date(now, visit.clinic.timezone):
        return _("This appointment's day has not come yet.")
    if status in ABSENT and visit.start and visit.start > now:
        return _("This appointment's time has not come yet.")
    return None
