"""Tasks carry ids only, and are safe to run twice."""

from typing import Any

from celery import shared_task
from django.utils import timezone

from interventions import schedule
from interventions.arrivals import route_arrivals
from interventions.messages.sending import send_messages
from interventions.monitoring import monitor
from interventions.nightly import run_night
from interventions.setup.jobs import train_model
from interventions.teams import adopt_new_clinics
from interventions.waitlist.refilling import refill
from interventions.webhooks.sending import send_due
from scheduling.folders.collecting import collect_files
from scheduling.held_rows import replay_what_is_left
from scheduling.imports.uploads import delete_abandoned_uploads
from scheduling.jobs import Background, resend_waiting_jobs
from scheduling.models import Job

MINUTE = 60


@shared_task(time_limit=MINUTE, expires=5 * MINUTE)
def tick() -> None:
    adopt_new_clinics()
    resend_waiting_jobs()
    take_in_feeds.delay_on_commit()
    delete_abandoned_uploads()
    route_changes.delay_on_commit()
    refill_slots.delay_on_commit()
    send_webhooks.delay_on_commit()
    message_patients.delay_on_commit()
    now = timezone.now()
    if not schedule.a_file_is_loading(now):
        for team in schedule.due_teams(now):
            run_team.delay_on_commit(team.pk)


@shared_task(soft_time_limit=8 * MINUTE, time_limit=9 * MINUTE, expires=10 * MINUTE)
def run_team(team_id: int) -> None:
    # Ticks queue a team again while it waits for a worker, so this may no longer be due.
    now = timezone.now()
    for team in schedule.due_teams(now):
        if team.pk == team_id and not schedule.the_first_model_is_training(now):
            run_night(team, team.today(), by="schedule")


@shared_task(soft_time_limit=115 * MINUTE, time_limit=120 * MINUTE, expires=5 * MINUTE)
def retrain_if_due() -> None:
    now = timezone.now()
    if not schedule.a_file_is_loading(now) and (training := schedule.claim_training(now)):
        train_model.run_here(by=training.started_by, training_id=training.pk)


@shared_task(soft_time_limit=9 * MINUTE, time_limit=10 * MINUTE, expires=5 * MINUTE)
def monitor_if_due() -> None:
    if schedule.checkup_is_due(timezone.now()):
        check_up.run_here(by="schedule")


@Background
def check_up(job: Job) -> dict[str, Any]:
    """A job, so that two workers can't both make it and e-mail each alert twice."""
    if schedule.checkup_is_due(timezone.now()):
        monitor()
    return {}


@shared_task(soft_time_limit=8 * MINUTE, time_limit=9 * MINUTE, expires=5 * MINUTE)
def route_changes() -> None:
    route_arrivals()


@shared_task(time_limit=3 * MINUTE, expires=5 * MINUTE)
def send_webhooks() -> None:
    send_due()


@shared_task(soft_time_limit=115 * MINUTE, time_limit=120 * MINUTE, expires=5 * MINUTE)
def take_in_feeds() -> None:
    replay_what_is_left(by="schedule")
    collect_files(by="schedule")


@shared_task(time_limit=4 * MINUTE, expires=MINUTE)
def message_patients() -> None:
    send_messages()


@shared_task(time_limit=5 * MINUTE, expires=5 * MINUTE)
def refill_slots() -> None:
    refill()
