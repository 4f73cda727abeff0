from datetime import date

from django.db import transaction

from interventions.models import ClinicRules, Team
from interventions.windows import team_horizons
from risk.evidence.capacity import ByTeam
from risk.models import Training
from risk.training import train
from scheduling.models import Clinic


def adopt_new_clinics() -> None:
    """Each clinic starts in a team of its own."""
    for pk in Clinic.objects.filter(rules=None).values_list("pk", flat=True):
        with transaction.atomic():
            clinic = Clinic.objects.select_for_update(no_key=True).get(pk=pk)
            if not ClinicRules.objects.filter(clinic=clinic).exists():
                team = Team.objects.create(name=clinic.name, timezone=clinic.timezone)
                ClinicRules.objects.create(clinic=clinic, team=team)


def train_for_teams(training: Training, as_of: date | None = None) -> Training:
    """Trains for the horizons at which the teams score, and reports at their capacity."""
    adopt_new_clinics()
    calls = {t.pk: t.outreach_capacity + t.investigate_capacity for t in Team.objects.all()}
    capacity = ByTeam(dict(ClinicRules.objects.values_list("clinic", "team")), calls)
    return train(training, team_horizons, capacity, as_of)
