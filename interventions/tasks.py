"""Tasks carry ids only, and are safe to run twice."""

from celery import shared_task
from django.utils import timezone

from interventions import schedule
from interventions.monitoring import monitor
from interventions.nightly import run_night
from interventions.teams import adopt_new_clinics, train_for_teams

MINUTE = 60


@shared_task(time_limit=MINUTE, expires=5 * MINUTE)
def tick() -> None:
    adopt_new_clinics()
    now = timezone.now()
    if not schedule.a_file_is_loading(now):
        for team in schedule.due_teams(now):
            run_team.delay_on_commit(team.pk)


@shared_task(soft_time_limit=8 * MINUTE, time_limit=9 * MINUTE, expires=10 * MINUTE)
def run_team(team_id: int) -> None:
    # Ticks queue a team again while it waits for a worker, so this may no longer be due.
    for team in schedule.due_teams(timezone.now()):
        if team.pk == team_id:
            run_night(team, team.today(), by="schedule")


@shared_task(soft_time_limit=115 * MINUTE, time_limit=120 * MINUTE, expires=5 * MINUTE)
def retrain_if_due() -> None:
    now = timezone.now()
    if not schedule.a_file_is_loading(now) and (training := schedule.claim_training(now)):
        train_for_teams(training)


@shared_task(soft_time_limit=9 * MINUTE, time_limit=10 * MINUTE, expires=5 * MINUTE)
def monitor_if_due() -> None:
    if schedule.checkup_is_due(timezone.now()):
        monitor()
