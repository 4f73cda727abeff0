"""What is due. The answer comes from the database alone, so a lost message only delays it."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from interventions.models import Run, Team
from interventions.setup.jobs import train_model
from risk.models import Checkup, PolicyChoice, RiskModel, Training
from risk.monitoring.deliveries import went_wrong_since
from scheduling.folders.collecting import watched
from scheduling.models import Appointment, Batch, ClinicCode, WatchedFolder

# A run that failed, or whose worker died, is tried again after this long.
RETRY_AFTER = timedelta(minutes=10)
LONGEST_WAIT_FOR_IMPORT = timedelta(hours=1)
CHECK_UP_EVERY = timedelta(hours=3)


def due_teams(now: datetime) -> list[Team]:
    """Those past their run time, with no list for their local date and no file to wait for.

    A missed night catches up.
    """
    recent = Run.objects.filter(date__gte=now.date() - timedelta(days=1))
    taken_care_of = recent.published() | recent.filter(started_at__gt=now - RETRY_AFTER)
    done = set(taken_care_of.values_list("team", "date"))
    due = []
    for team in Team.objects.with_clinics():
        local = now.astimezone(ZoneInfo(team.timezone))
        if local.time() >= team.run_time and (team.pk, local.date()) not in done:
            due.append(team)
    return [team for team in due if not awaited_folders(team, now)]


def awaited_folders(team: Team, now: datetime) -> list[WatchedFolder]:
    """Those whose file for the team's date has not come, though there is still time."""
    return [f for f in _without_file(team) if now < f.deadline_on(team.today())]


def overdue_folders(team: Team, now: datetime) -> list[WatchedFolder]:
    return [f for f in _without_file(team) if now >= f.deadline_on(team.today())]


def _without_file(team: Team) -> list[WatchedFolder]:
    sources = ClinicCode.objects.filter(clinic__rules__team=team).values("source")
    return [f for f in watched().filter(source__in=sources) if not f.has_file_for(team.today())]


def a_file_is_loading(now: datetime) -> bool:
    files = Batch.objects.loading(now).filter(channel=Batch.Channel.FILE)
    return files.filter(started_at__gt=now - LONGEST_WAIT_FOR_IMPORT).exists()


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
    last = Checkup.objects.order_by("made_at").values_list("made_at", flat=True).last()
    return not last or last <= now - CHECK_UP_EVERY or went_wrong_since(last, now)
