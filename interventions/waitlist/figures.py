from collections.abc import Sequence
from datetime import date

from django.db.models import Count, Exists, OuterRef, Q

from interventions.models import FreedSlot, Offer, WaitlistEntry
from scheduling.models import Clinic

State = FreedSlot.State


def refill_figures(clinics: Sequence[Clinic], first: date, last: date) -> dict[str, int]:
    slots = FreedSlot.objects.exclude(state=State.WITHDRAWN).filter(
        appointment__clinic__in=clinics, appointment__day__range=(first, last)
    )
    return slots.aggregate(
        freed=Count("pk"),
        offered=Count("pk", filter=Q(Exists(Offer.objects.filter(slot=OuterRef("pk"))))),
        refilled=Count("pk", filter=Q(state=State.REFILLED)),
        rebooked=Count("pk", filter=Q(state=State.REBOOKED)),
    ) | {"waiting": WaitlistEntry.objects.waiting().filter(clinic__in=clinics).count()}
