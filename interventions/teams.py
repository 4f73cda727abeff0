from django.db import transaction

from interventions.models import ClinicRules, Team
from scheduling.models import Clinic


def adopt_new_clinics() -> None:
    """Each clinic starts in a team of its own."""
    for pk in Clinic.objects.filter(rules=None).values_list("pk", flat=True):
        with transaction.atomic():
            clinic = Clinic.objects.select_for_update(no_key=True).get(pk=pk)
            if not ClinicRules.objects.filter(clinic=clinic).exists():
                team = Team.objects.create(name=clinic.name, timezone=clinic.timezone)
                ClinicRules.objects.create(clinic=clinic, team=team)
