"""How things stand at this moment. None of it comes from tallies."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import (
    Count,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    prefetch_related_objects,
)
from django.db.models.functions import Coalesce
from django.utils import timezone

from interventions.models import FollowUp, Intervention, Run, Team
from interventions.schedule import awaited_folders
from risk.models import Alert
from risk.monitoring.feeds import STALE_AFTER
from scheduling.clock import first_instant, local_date
from scheduling.folders.collecting import watched
from scheduling.models import Batch, Clinic, ClinicCode, Source
from scheduling.working_days import WorkingDays

# A run takes minutes, and may first wait an hour for a file to load.
RUN_LATE_AFTER = timedelta(hours=2)


@dataclass(frozen=True)
class Night:
    team: Team
    run: Run | None
    is_late: bool

    @property
    def needs_attention(self) -> bool:
        return self.is_late or bool(self.run and self.run.error)


@dataclass(frozen=True)
class Feed:
    name: str
    sent_at: datetime | None
    is_stale: bool


def last_nights(teams: QuerySet[Team]) -> list[Night]:
    """Those that need attention come first."""
    live = Run.objects.filter(team=OuterRef("pk"), is_replay=False).order_by("-date")
    by_folder = ClinicCode.objects.filter(
        clinic__rules__team=OuterRef("pk"), source__in=watched().values("source")
    )
    with_runs = list(
        teams.annotate(last_run=Subquery(live.values("pk")[:1]), has_folder=Exists(by_folder))
    )
    runs = Run.objects.in_bulk([team.last_run for team in with_runs if team.last_run])
    nights = [_night(team, runs.get(team.last_run), team.has_folder) for team in with_runs]
    return sorted(nights, key=lambda night: not night.needs_attention)


def feeds(clinics: Sequence[Clinic]) -> list[Feed]:
    diaries = Batch.objects.feeds().filter(kind=Batch.Kind.APPOINTMENTS)
    latest = diaries.filter(source=OuterRef("pk")).order_by("-progressed_at")
    sent_at = latest.annotate(sent=Coalesce("extracted_at", "progressed_at")).values("sent")[:1]
    codes = set(ClinicCode.objects.filter(clinic__in=clinics).values_list("source", "clinic"))
    sources = Source.objects.filter(pk__in={source for source, _ in codes})
    return [
        Feed(
            source.name,
            source.sent_at,
            _is_stale(source, source.sent_at, [c for c in clinics if (source.pk, c.pk) in codes]),
        )
        for source in sources.annotate(sent_at=Subquery(sent_at))
    ]


def open_follow_ups(clinics: Sequence[Clinic]) -> dict[str, int]:
    return FollowUp.objects.filter(clinic__in=clinics).open().tally()


def calls_today(clinics: Sequence[Clinic]) -> dict[str, int]:
    now, theirs = timezone.now(), Q(pk=None)
    for zone in {clinic.timezone for clinic in clinics}:
        midnight = first_instant(local_date(now, zone), zone)
        theirs |= Q(clinic__in=[c.pk for c in clinics if c.timezone == zone], made_at__gte=midnight)
    recent = Intervention.objects.standing().filter(made_at__gt=now - timedelta(days=2))
    # Under its first clinic, which is where tomorrow's tallies will count it.
    about = Intervention.clinics.through.objects.filter(intervention=OuterRef("pk"))
    recent = recent.alias(clinic=Subquery(about.order_by("clinic_id").values("clinic_id")[:1]))
    return recent.filter(theirs, is_inbound=False).aggregate(
        made=Count("pk"), reached=Count("pk", filter=Q(result=Intervention.Result.REACHED))
    )


def alerts_for(user: Any) -> list[Alert] | None:
    """None for a user who may not see them. An alert can name any clinic."""
    hidden = Clinic.objects.exclude(pk__in=Clinic.objects.visible_to(user))
    if not user.has_perm("risk.view_alert") or hidden.exists():
        return None
    return list(Alert.objects.filter(cleared_at=None))


def _night(team: Team, run: Run | None, has_folder: bool) -> Night:
    local = (timezone.now() - RUN_LATE_AFTER).astimezone(ZoneInfo(team.timezone))
    due: date = local.date() - timedelta(days=local.time() < team.run_time)
    is_late = not run or run.date < due
    is_waiting = is_late and has_folder and awaited_folders(team, timezone.now())
    return Night(team, run, is_late and not is_waiting)


def _is_stale(source: Source, sent_at: datetime | None, clinics: list[Clinic]) -> bool:
    if not sent_at:
        return False
    sent, today = (local_date(each, source.timezone) for each in (sent_at, timezone.now()))
    if (today - sent).days < STALE_AFTER:
        return False
    prefetch_related_objects(clinics, "closures")
    calendar = WorkingDays([clinic.opening_days() for clinic in clinics])
    return today >= calendar.shift(sent, STALE_AFTER)
