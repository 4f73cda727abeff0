"""Which team calls for which clinic."""

from collections.abc import Iterable
from datetime import date, timedelta

from django.db import transaction
from django.db.models import F

from interventions.models import ClinicRules, Defaults, Team, WorkItem
from interventions.models.settings import CallingSettings, TeamSettings
from interventions.pilots.controls import weighted_controls
from interventions.windows import team_horizons
from risk.evidence.capacity import ByTeam
from risk.models import Training
from risk.training import train
from scheduling import audit
from scheduling.models import Clinic
from scheduling.models.clinics import ClinicSettings


def adopt_new_clinics() -> None:
    """Gives the defaults to the clinics that imports have created, which know nothing of them."""
    for pk in Clinic.objects.filter(rules=None).values_list("pk", flat=True):
        with transaction.atomic():
            clinic = Clinic.objects.select_for_update(no_key=True).filter(pk=pk).first()
            if clinic and not ClinicRules.objects.filter(clinic=clinic).exists():
                untouched = Clinic.objects.filter(pk=pk, **Defaults().of(ClinicSettings))
                untouched.update(**Defaults.current().of(ClinicSettings))
                adopt(clinic)


def adopt(clinic: Clinic) -> None:
    """Each clinic starts in a team of its own."""
    team = _new_team(clinic.name, clinic.timezone)
    ClinicRules.objects.create(clinic=clinic, team=team, **Defaults.current().of(CallingSettings))


@transaction.atomic
def form_team(name: str, clinics: list[Clinic], *, by: str) -> Team:
    team = _new_team(name, clinics[0].timezone)
    audit.record(audit.Action.ADDED, f"Team {name}", by=by, subject=team)
    move_clinics(clinics, team, by=by)
    return team


@transaction.atomic
def separate_clinics(clinics: Iterable[Clinic], *, by: str) -> None:
    """A clinic that once had its own team gets it back, with its settings."""
    for clinic in clinics:
        if ClinicRules.objects.filter(team__rules__clinic=clinic).count() == 1:
            continue
        if former := Team.objects.filter(name=clinic.name, rules=None).order_by("pk").last():
            move_clinics([clinic], former, by=by)
        else:
            form_team(clinic.name, [clinic], by=by)


@transaction.atomic
def move_clinics(clinics: Iterable[Clinic], team: Team, *, by: str) -> None:
    moving = ClinicRules.objects.filter(clinic__in=clinics).exclude(team=team)
    moved = list(moving.select_related("clinic", "team"))
    left = {rules.team for rules in moved}
    lock_teams([team, *left])
    moving.update(team=team)
    for rules in moved:
        # With no subject, so that it is in no History page: a team's name can be another clinic's.
        what, change = f"Team of {rules.clinic}", {"team": (rules.team, team)}
        audit.record(audit.Action.CHANGED, what, by=by, changes=change)
    for former in left:
        hand_over(former, team)


def lock_teams(teams: Iterable[Team]) -> None:
    """Until the transaction ends, none of them publishes a list."""
    locking = Team.objects.select_for_update(no_key=True).order_by("pk")
    list(locking.filter(pk__in=[team.pk for team in teams]))


def hand_over(former: Team, team: Team) -> None:
    """Waiting patients follow their clinics, with their attempts and any promised call back."""
    elsewhere = Clinic.objects.exclude(rules__team=team)
    following = (
        former.items.unfinished()
        .exclude(decisions__appointment__clinic__in=elsewhere)
        .exclude(changes__appointment__clinic__in=elsewhere)
        .exclude(patient__in=team.items.unfinished().values("patient"))
    )
    following.update(team=team, run=team.runs.latest_list() or F("run"))
    if not former.rules.exists():
        # It has no more nights, which would otherwise have done this.
        on_the_phone = former.items.being_called()
        former.items.unfinished().exclude(pk__in=on_the_phone).set_down(WorkItem.State.EXPIRED)


def train_for_teams(training: Training, as_of: date | None = None) -> Training:
    """Trains for the horizons at which the teams score, and reports at their capacity."""
    adopt_new_clinics()
    calls = {team.pk: _usual_calls(team) for team in Team.objects.with_clinics()}
    capacity = ByTeam(dict(ClinicRules.objects.values_list("clinic", "team")), calls)
    return train(training, team_horizons, capacity, weighted_controls(), as_of)


def _usual_calls(team: Team) -> int:
    """The mean over the weekdays on which any of its clinics works."""
    weekdays = set("".join(team.clinics().values_list("weekdays", flat=True)))
    week = [team.today() + timedelta(days=ahead) for ahead in range(7)]
    calls = [sum(team.capacity_on(d).values()) for d in week if str(d.isoweekday()) in weekdays]
    return round(sum(calls) / len(calls))


def _new_team(name: str, zone: str) -> Team:
    return Team.objects.create(name=name, timezone=zone, **Defaults.current().of(TeamSettings))
