"""What is due. The answer comes from the database alone, so a lost message only delays it."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Max
from django.utils import timezone

from interventions.models import Run, Team
from interventions.setup.jobs import train_model
from risk.damage import damage_is_untold
from risk.models import Checkup, PolicyChoice, RiskModel, Training
from risk.monitoring.deliveries import went_wrong_since
from scheduling.clock import local_date
from scheduling.folders.collecting import import_ready_files, watched
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import Appointment, Batch, ClinicCode, WatchedFolder

# A run that failed, or whose worker died, is tried again after this long.
RETRY_AFTER = timedelta(minutes=10)
LONGEST_WAIT_FOR_IMPORT = timedelta(hours=1)
LONGEST_TRAINING = timedelta(hours=2)
CHECK_UP_EVERY = timedelta(hours=3)


def due_teams(now: datetime) -> list[Team]:
    """Those past their run time, with no list for their local date and no file to wait for.

    A missed night catches up.
    """
    recent = Run.objects.filter(date__gte=now.date() - timedelta(days=1))
    taken_care_of = recent.published() | recent.filter(started_at__gt=now - RETRY_AFTER)
    done = set(taken_care_of.values_list("team", "date"))
    return [
        team
        for team in Team.objects.with_clinics()
        if is_past_run_time(team, now)
        and (team.pk, local_date(now, team.timezone)) not in done
        and not awaited_folders(team, now)
    ]


def is_past_run_time(team: Team, now: datetime) -> bool:
    return now.astimezone(ZoneInfo(team.timezone)).time() >= team.run_time


def awaited_folders(team: Team, now: datetime) -> list[WatchedFolder]:
    """Those whose file for the team's date has not come, though there is still time."""
    return [f for f in _without_file(team) if now < f.deadline_on(team.today())]


def overdue_folders(team: Team, now: datetime) -> list[WatchedFolder]:
    return [f for f in _without_file(team) if now >= f.deadline_on(team.today())]


def _without_file(team: Team) -> list[WatchedFolder]:
    sources = ClinicCode.objects.filter(clinic__rules__team=team).values("source")
    return [f for f in watched().filter(source__in=sources) if not f.has_file_for(team.today())]


def a_file_is_loading(now: datetime) -> bool:
    """Or is half in, and its interrupted job is about to start again."""
    files = Batch.objects.filter(
        channel=Batch.Channel.FILE,
        finished_at=None,
        undone_at=None,
        started_at__gt=now - LONGEST_WAIT_FOR_IMPORT,
    )
    if not files.exists():
        return False
    jobs = (import_upload, import_ready_files)
    return files.loading(now).exists() or any(job.is_active() for job in jobs)


def the_first_model_is_training(now: datetime) -> bool:
    """Worth waiting for, because a visit is scored once a night."""
    return train_model.is_active() and not RiskModel.objects.in_use_at(now)


def a_night_was_cut_short(now: datetime) -> bool:
    """For cron, which starts a night only once: it began, and has since gone quiet."""
    runs = Run.objects.filter(is_replay=False)
    has_begun = runs.filter(date__in={team.today() for team in due_teams(now)}).exists()
    return has_begun and not runs.filter(started_at__gt=now - RETRY_AFTER).exists()


def a_model_was_lost(now: datetime) -> bool:
    """For cron, which trains only monthly: one is damaged, or its training never ended."""
    last = Training.objects.order_by("pk").last()
    was_cut_short = last and not last.finished_at and last.started_at < now - LONGEST_TRAINING
    return bool(was_cut_short) or RiskModel.objects.missed().exists()


def claim_training(now: datetime) -> Training | None:
    """One is due each month, when the label policy changes and when the model is damaged.

    Until it succeeds, once a day.
    """
    today, job = timezone.localdate(now), train_model.latest()
    if job and job.is_active:
        return None
    if job and job.error:
        given_up = Training.objects.filter(pk=job.arguments.get("training_id"), finished_at=None)
        given_up.update(finished_at=now, note=job.error)
    damaged_at = RiskModel.objects.missed().aggregate(at=Max("damaged_at"))["at"]
    if _has_fresh_model(today, damaged_at) or not Appointment.objects.exists():
        return None
    if damaged_at:
        # That was no attempt to replace it, so it doesn't use up today's.
        earlier = Training.objects.filter(scheduled_for=today, model__trained_at__lt=damaged_at)
        earlier.update(scheduled_for=None)
    training, _ = Training.objects.get_or_create(
        scheduled_for=today, defaults={"started_by": "schedule"}
    )
    return None if training.finished_at else training


def _has_fresh_model(today: date, damaged_at: datetime | None) -> bool:
    # Whatever came of it: a model that was refused or rolled back is not tried again at once.
    model = RiskModel.objects.defer("stored_predictor", "evidence").order_by("data_until").last()
    return (
        model is not None
        and timezone.localdate(model.data_until) >= today.replace(day=1)
        and model.policy == PolicyChoice.in_force().key
        and (damaged_at is None or model.trained_at > damaged_at)
    )


def checkup_is_due(now: datetime) -> bool:
    last = Checkup.objects.order_by("made_at").values_list("made_at", flat=True).last()
    if not last or last <= now - CHECK_UP_EVERY:
        return True
    return went_wrong_since(last, now) or damage_is_untold(now)
