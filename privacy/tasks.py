from celery import shared_task

from privacy.retention.purging import purge, purge_is_due
from scheduling.chores import Chore

# Less than a tick, so that a long purge leaves the workers free for the night's work.
ROUND_SECONDS = 45
purging = Chore("privacy.tasks.purge_if_due")


@shared_task(soft_time_limit=9 * 60, time_limit=10 * 60, expires=60)
def purge_if_due() -> None:
    if purge_is_due():
        purge(by="schedule", seconds=ROUND_SECONDS)
