"""What a team's recent lists would have been with settings that are not saved yet."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from django.db.models import BigIntegerField, F
from django.db.models.functions import Coalesce

from interventions.models import ClinicRules, Decision, Team
from interventions.queues import Queue, Reason
from interventions.what_if import Settings, Tally, route_again, tally
from risk.history import known_at
from risk.loading import load_outcomes
from risk.models import PolicyChoice
from scheduling import bulk
from scheduling.clock import FOREVER
from scheduling.models import Appointment

LOOKS_BACK = timedelta(days=35)
# With fewer, most of the visits scored have not happened yet.
ENOUGH_DAYS = 10
THRESHOLDS = ("risk_threshold", "deviation_threshold", "fewest_visits")
# Reasons that come from the lists as they really were, and so would not have applied.
OF_REAL_LISTS = [Reason.SHADOW, Reason.TRIED, Reason.JUST_REACHED, Reason.PILOT, Reason.CONTROL]
OF_REAL_CALLS = [Reason.CONFIRMED, Reason.CHANGE_REQUESTED]
NOT_EXCLUDED = [
    *(Reason.UNUSUAL, Reason.AT_RISK, Reason.SAME_CALL, Reason.LOW_RISK, Reason.OVER_CAPACITY)
]


@dataclass(frozen=True)
class Preview:
    saved: Tally
    edited: Tally
    days: int
    first_day: date
    last_day: date
    had_real_lists: bool
    lacked_a_model: bool

    @property
    def both(self) -> tuple[Tally, Tally]:
        return self.saved, self.edited

    @property
    def is_thin(self) -> bool:
        return self.days < ENOUGH_DAYS


def preview(edited: Team | ClinicRules) -> Preview | None:
    """A clinic competes for its whole team's capacity, but only its own patients are counted."""
    team = Team.objects.get(pk=edited.pk if isinstance(edited, Team) else edited.team_id)
    rules = list(team.rules.all())
    counted = clinics = [each.clinic_id for each in rules]
    if isinstance(edited, Team):
        proposed = _settings(edited, rules)
    else:
        proposed = _settings(team, [edited if each == edited else each for each in rules])
        counted = [edited.clinic_id]
    scores = _recent_scores(clinics)
    if scores is None or (theirs := scores.filter(pl.col("clinic").is_in(counted))).is_empty():
        return None
    days = scores["list_day"].unique().sort()
    return Preview(
        saved=tally(route_again(scores, _settings(team, rules)), counted),
        edited=tally(route_again(scores, proposed), counted),
        days=len(days),
        first_day=days[0],
        last_day=days[-1],
        had_real_lists=theirs["was_listed"].any(),
        lacked_a_model=theirs["model"].has_nulls(),
    )


def _settings(team: Team, rules: list[ClinicRules]) -> Settings:
    rows = [{"clinic": r.clinic_id} | {n: getattr(r, n) for n in THRESHOLDS} for r in rules]
    return Settings(pl.DataFrame(rows), team.capacity_on, team.cooldown_days)


def _recent_scores(clinics: list[int]) -> pl.DataFrame | None:
    """By clinic rather than by team, so that a new central team has its clinics' past."""
    scored = Appointment.objects.filter(clinic__in=clinics, decisions__isnull=False)
    if not (last := scored.order_by("-day").values_list("day", flat=True).first()):
        return None
    decisions = Decision.objects.filter(
        appointment__clinic__in=clinics,
        appointment__day__gte=last - LOOKS_BACK,
        # A pilot lists visits from beyond the window.
        appointment__day__range=(F("run__first_day"), F("run__last_day")),
        run__list_day__gte=last - LOOKS_BACK,
    ).annotate(
        person=Coalesce(
            "appointment__patient__survivor", "appointment__patient", output_field=BigIntegerField()
        )
    )
    scores = bulk.read(
        decisions,
        *("id", "appointment", "person", "queue", "reason"),
        **{name: f"run__{name}" for name in ("list_day", "is_replay")},
        **{name: f"appointment__{name}" for name in ("clinic", "day")},
        **{name: f"score__{name}" for name in ("risk", "baseline", "baseline_visits", "model")},
    )
    if scores.is_empty():
        return None
    return _without_real_calls(scores).join(_labels(scores), "appointment", "left")


def _without_real_calls(scores: pl.DataFrame) -> pl.DataFrame:
    was_listed = ((pl.col("queue") != Queue.STANDARD.value) & ~pl.col("is_replay")).any()
    reason = pl.col("reason")
    is_open = reason.is_in([each.value for each in NOT_EXCLUDED + OF_REAL_LISTS]) | (
        reason.is_in([each.value for each in OF_REAL_CALLS]) & pl.col("was_listed")
    )
    return (
        scores.with_columns(was_listed=was_listed.over("appointment"))
        # A weekend's runs all prepare Monday's list.
        .sort("id")
        .unique(["list_day", "appointment"], keep="last")
        .with_columns(exclusion=pl.when(~is_open).then(reason))
        .drop("queue", "reason")
    )


def _labels(scores: pl.DataFrame) -> pl.DataFrame:
    history = load_outcomes(PolicyChoice.in_force(), scores["appointment"].unique())
    return history.closed.filter(known_at(FOREVER)).select("appointment", "missed")
