from interventions.reports.forms import USUAL_PERIOD, period_named, today_at
from interventions.reports.periods import add_months, year_before
from interventions.reports.tallies import tallies_for
from risk.models import PolicyChoice
from scheduling.models import Clinic


def count_ahead() -> None:
    """Counts what the two pages open on. It only saves their first reader a wait."""
    clinics, policy = list(Clinic.objects.all()), PolicyChoice.in_force()
    today = today_at(clinics)
    for period in (period_named(USUAL_PERIOD, today), year_before(add_months(today, -1))):
        tallies_for(clinics, period, policy)
