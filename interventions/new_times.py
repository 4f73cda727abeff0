"""The open slots that a visit could move to, and holding the one that the patient chose."""

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from interventions.claims import CannotCall
from interventions.promised_times import lock_times, open_and_unpromised
from risk.better_times import Ranking, rank_times
from scheduling.models import Appointment, OpenSlot

TIME_IS_GONE = _("That time is no longer open. Choose another, or none.")
ABOUT_SLOT = ("pk", "day", "start", "provider", "visit_type", "duration_minutes")


def slots_for(visit: Appointment) -> QuerySet[OpenSlot]:
    """Those of its clinic that fit it, less any that another patient has asked for."""
    kind = visit.visit_type.code if visit.visit_type else None
    fitting = OpenSlot.objects.still_open().filter(
        Q(visit_type="") | Q(visit_type__iexact=kind) if kind else Q(),
        Q(duration_minutes=None) | Q(duration_minutes__gte=visit.duration_minutes or 0),
        clinic_code__clinic=visit.clinic_id,
        clinic_code__source=visit.source_id,
    )
    return open_and_unpromised(fitting, visit)


def ranking_for(visit: Appointment) -> Ranking:
    slots = list(slots_for(visit).order_by("start", "provider", "pk").values(*ABOUT_SLOT))
    booking = {"clinic": visit.clinic_id, "patient": visit.patient_id}
    return rank_times(booking, slots, timezone.now(), instead_of=visit)


def hold(slot: OpenSlot, visit: Appointment) -> dict[str, object]:
    """What the follow-up says of it. Call it in the transaction that makes that follow-up."""
    # Asked apart from the lock, so that it sees what the lock's last holder wrote.
    lock_times(slot)
    if not slots_for(visit).filter(pk=slot.pk).exists():
        raise CannotCall(TIME_IS_GONE)
    return {"new_slot_id": slot.external_id, "new_start": slot.start, "new_provider": slot.provider}
