"""Keeps the reports in step with a diary that has lost visits."""

from django.db.models.functions import TruncMonth

from interventions.models import Intervention, Tally
from privacy.removal import Rows, among
from scheduling.models import Appointment


def drop_tallies_of(rows: Rows) -> None:
    """Before the rows go. Their months are counted again when they are next read."""
    visits = among(Appointment, rows).values_list("clinic", TruncMonth("day"))
    calls = among(Intervention, rows).values_list("clinics", "made_at__date")
    if found := [*visits.distinct(), *calls.order_by().distinct()]:
        clinics, days = zip(*found, strict=True)
        months = {day.replace(day=1) for day in days}
        Tally.objects.filter(clinic__in=set(clinics), month__in=months).delete()
