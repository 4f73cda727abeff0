"""What is due. The answer comes from the database alone, so a lost message only delays it."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from interventions.models import Run, Team
from interventions.setup.jobs import train_model
from risk.models import Checkup, PolicyChoice, RiskModel, Training
from scheduling.models import Appointment, Batch
from scheduling.models.batches import IMPORT_STALLS_AFTER

# A run that failed, or whose worker died, is tried again after this long.
RETRY_AFTER = timedelta(minutes=10)
LONGEST_WAIT_FOR_IMPORT = timedelta(hours=1)
CHECK_UP_EVERY = timedelta(hours=3)


def due_teams(now: datetime) -> list[Team]:
    """Those past their run time with no list for their local date. A missed night catches up."""
    recent = Run.objects.filter(date__gte=now.date() - timedelta(days=1))
    taken_care_of = recent.published() | recent.filter(started_at__gt=now - RETRY_AFTER)
    done = set(taken_care_of.values_list("team", "date"))
    due = []
    for team in Team.objects.with_clinics():
        local = now.astimezone(ZoneInfo(team.timezone))
        if local.time() >= team.run_time and (team.pk, local.date()) not in done:
            due.append(team)
    return due


def a_file_is_loading(now: datetime) -> bool:
    return Batch.objects.filter(
        channel=Batch.Channel.FILE,
        finished_at=None,
        progressed_at__gt=now - IMPORT_STALLS_AFTER,
        started_at__gt=now - LONGEST_WAIT_FOR_IMPORT,
    ).exists()


def the_first_model_is_training(now: datetime) -> bool:
    """Worth waiting for, because a visit is scored once a night."""
    return train_model.is_active() and not RiskModel.objects.in_use_at(now)


def claim_training(now: datetime) -> Training | None:
    """One is due each month and when the label policy changes. Until it succeeds, once a day."""
    today = timezone.localdate(now)
    # Whatever came of it: a model that was refused or rolled back is not tried again at once.
    model = RiskModel.objects.defer("stored_predictor", "evidence").order_by("data_until").last()
    is_fresh = (
        model is not None
        and timezone.localdate(model.data_until) >= today.replace(day=1)
        and model.policy == PolicyChoice.in_force().key
    )
    if is_fresh or train_model.is_active() or not Appointment.objects.exists():
        return None
    training, is_ours = Training.objects.get_or_create(
        scheduled_for=today, defaults={"started_by": "schedule"}
    )
    return training if is_ours else None


def checkup_is_due(now: datetime) -> bool:
    return not Checkup.objects.filter(made_at__gt=now - CHECK_UP_EVERY).exists()
