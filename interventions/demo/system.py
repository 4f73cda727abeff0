"""Clinics, their diaries, teams and staff."""

import secrets

import polars as pl
from django.contrib.auth.models import Group, Permission, User
from django.utils import timezone

from interventions.demo.open_slots import publish_open_slots
from interventions.models import ClinicRules, Team
from interventions.roles import ADMINISTRATOR, ANALYST, CALLER, FRONT_DESK, SUPERVISOR
from interventions.teams import adopt_new_clinics
from scheduling.clock import first_instant, local_date
from scheduling.models import Clinic
from scheduling.simulation.loading import load_simulation
from scheduling.simulation.system import System, make_system
from scheduling.simulation.world import ZONE
from scheduling.statuses import ABSENT, BOOKED, CAME

APPOINTMENTS, CLINICS = 36_000, 4
# Enough for last month to have a last year, after the simulator has dropped its oldest days.
HISTORY_DAYS = 480
CENTRAL = "Central outreach"
# Low enough that three small clinics fill the central lists every day.
CENTRAL_THRESHOLDS = {"risk_threshold": 0.05, "deviation_threshold": 0.06}
# Each login's role and first name, and how many of the clinics it belongs to.
STAFF = {
    "caller": (CALLER, "Carys", CLINICS - 1),
    "desk": (FRONT_DESK, "Dmitri", 1),
    "supervisor": (SUPERVISOR, "Selin", CLINICS),
    "analyst": (ANALYST, "Anders", CLINICS),
    "admin": (ADMINISTRATOR, "Amara", CLINICS),
}


def set_up(*, by: str) -> list[tuple[str, str, str]]:
    """Returns each login's role, username and password."""
    today = local_date(timezone.now(), ZONE)
    load_simulation(exported(simulated()), by=by)
    publish_open_slots(today, by=by)
    clinics = list(Clinic.objects.all())
    for number, clinic in enumerate(clinics):
        Clinic.objects.filter(pk=clinic.pk).update(phone=f"+1 212 555 01{10 * (number + 1)}")
    central = Team.objects.create(name=CENTRAL, timezone=ZONE)
    for clinic in clinics[:-1]:
        ClinicRules.objects.create(clinic=clinic, team=central, **CENTRAL_THRESHOLDS)
    adopt_new_clinics()
    Team.objects.exclude(pk=central.pk).update(outreach_capacity=10, investigate_capacity=2)
    return [
        (role, username, _add_user(username, role, first_name, clinics[:count]))
        for username, (role, first_name, count) in STAFF.items()
    ]


def simulated() -> System:
    today = local_date(timezone.now(), ZONE)
    return make_system(APPOINTMENTS, CLINICS, 0, today, history_days=HISTORY_DAYS)


def exported(system: System) -> pl.DataFrame:
    """As in any real diary, a few visits never got an outcome, and a few have no length."""
    rows = system.export(first_instant(local_date(timezone.now(), ZONE), ZONE))
    number = pl.col("appointment_id").str.slice(1).cast(pl.Int64)
    unmarked = (number % 90 == 0) & pl.col("status").is_in([*CAME, *ABSENT])
    return rows.with_columns(
        status=pl.when(unmarked).then(pl.lit(BOOKED)).otherwise("status"),
        arrived_at=pl.when(~unmarked).then("arrived_at"),
        duration_minutes=pl.when(number % 50 != 1).then("duration_minutes"),
    )


def _add_user(username: str, role: str, first_name: str, clinics: list[Clinic]) -> str:
    password = secrets.token_urlsafe(12)
    user = User.objects.create_user(
        username, password=password, first_name=first_name, is_staff=True
    )
    user.groups.add(Group.objects.get(name=role))
    if role == ANALYST:
        # The pages about models take this.
        user.user_permissions.add(Permission.objects.get(codename="see_every_clinic"))
    for clinic in clinics:
        clinic.staff.add(user)
    return password
