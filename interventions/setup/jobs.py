"""What the buttons start."""

from datetime import timedelta
from typing import Any

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import Run, Team
from interventions.monitoring import monitor
from interventions.nightly import run_night
from interventions.teams import adopt_new_clinics, train_for_teams
from risk.models import RiskModel, Training
from risk.training import start_of
from scheduling.jobs import Background, JobFailed
from scheduling.models import Appointment, Job
from scheduling.statuses import CAME

REPLAY_DAYS = 28


@Background
def train_model(job: Job, *, training_id: int | None = None) -> dict[str, Any]:
    if not (training := Training.objects.filter(pk=training_id or 0).first()):
        training = Training.objects.create(started_by=job.started_by)
        job.remember(training_id=training.pk)
    # An earlier attempt may have died just after it stored its model.
    return {"note": (training if training.model_id else train_for_teams(training)).note}


@Background
def make_lists(job: Job) -> dict[str, Any]:
    adopt_new_clinics()
    teams = list(Team.objects.with_clinics())
    job.expect(len(teams))
    runs = []
    for team in teams:
        runs.append(run_night(team, team.today(), by=job.started_by))
        job.advance()
    monitor()
    _fail_with(runs)
    return {}


@Background
def replay_recent_days(job: Job, *, team_id: int) -> dict[str, Any]:
    """Scores the last weeks of the team's diary as the nights would have, for the preview."""
    team = Team.objects.get(pk=team_id)
    seen = Appointment.objects.filter(clinic__in=team.clinics(), status__in=CAME)
    if not (last := seen.filter(day__lte=team.today()).aggregate(last=Max("day"))["last"]):
        raise JobFailed(_("These clinics have no past visits to replay."))
    calendar = team.working_days()
    days = [last - timedelta(days=back) for back in range(REPLAY_DAYS, 0, -1)]
    days = [day for day in days if calendar.on_or_after(day) == day]
    job.expect(len(days))
    # Today's model has seen those days' outcomes. Without one from before them, a replay would
    # fall back on the smoothed miss rate, which is no guide to the model's thresholds.
    models = RiskModel.objects
    if days and models.in_use_at(timezone.now()) and not models.in_use_at(start_of(days[0])):
        train_for_teams(Training.objects.create(started_by=job.started_by), as_of=days[0])
    for day in days:
        _fail_with([run_night(team, day, by=job.started_by)])
        job.advance()
    return {}


def _fail_with(runs: list[Run]) -> None:
    if failed := [f"{run.team} ({run.error})" for run in runs if run.error]:
        raise JobFailed(_("The run failed for: %s.") % ", ".join(failed))
