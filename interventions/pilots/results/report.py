"""A pilot's report, for the page, the file and the command alike."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import FreedSlot, Pilot
from interventions.pilots.results import groups
from interventions.pilots.results.contest import Contest
from interventions.pilots.results.effort import Effort, PerMiss
from interventions.pilots.results.intervals import IS_CALL_ARM, LEVEL, Comparison, Estimate
from interventions.pilots.results.loading import DISCHARGE_DAYS, Records, load_records
from interventions.pilots.results.outcomes import GIVEN_UP, IS_DUE, Effects, Ending, ended
from interventions.pilots.results.verdict import WATCHED_LEVEL, Verdict, on_calls, on_model
from risk.labels import POLICIES, Policy
from scheduling import audit
from scheduling.statuses import BOOKED

REFILLED = [FreedSlot.State.REFILLED.value, FreedSlot.State.REBOOKED.value]


@dataclass(frozen=True)
class Report:
    pilot: Pilot
    records: Records
    made_at: datetime

    @property
    def policy(self) -> Policy:
        return POLICIES[self.pilot.policy]

    @cached_property
    def firsts(self) -> pl.DataFrame:
        """One visit for each patient."""
        return self.records.visits.filter("is_first")

    @cached_property
    def due(self) -> pl.DataFrame:
        return self.firsts.filter(IS_DUE)

    @property
    def is_interim(self) -> bool:
        return not self.pilot.ended_at or len(self.due) < len(self.firsts)

    @cached_property
    def looks(self) -> int:
        return self.pilot.looks.count()

    @property
    def level(self) -> float:
        """For a verdict. Whoever stopped a pilot after a look may have chosen their moment."""
        is_watched = self.is_interim or (self.pilot.stopped_by and self.looks)
        return WATCHED_LEVEL if is_watched else LEVEL

    @property
    def is_short(self) -> bool:
        return not self.is_interim and self.randomised < (self.pilot.planned_patients or 0)

    @cached_property
    def primary(self) -> Effects:
        return Effects.of(self.firsts)

    @cached_property
    def secondary(self) -> Effects:
        return Effects.of(self.records.visits)

    @cached_property
    def verdict(self) -> Verdict:
        return on_calls(self.primary, self.level)

    @cached_property
    def contest(self) -> Contest | None:
        return Contest.of(self.due) if self.pilot.design == Pilot.Design.RULE else None

    @cached_property
    def model_verdict(self) -> Verdict | None:
        return on_model(self.contest, self.primary, self.level) if self.contest else None

    @cached_property
    def rounds(self) -> dict[str, int]:
        return self.pilot.rounds.aggregate(
            count=Count("pk"), booked=Sum("booked", default=0), eligible=Sum("eligible", default=0)
        )

    @cached_property
    def flow(self) -> list[tuple[Any, list[int]]]:
        """Each row counts first visits in the two arms, then all visits in the two arms."""
        frames = self.firsts, self.records.visits
        arms = [each.filter(arm) for each in frames for arm in (IS_CALL_ARM, ~IS_CALL_ARM)]
        rows = [(end.label, [len(arm.filter(ended(end))) for arm in arms]) for end in Ending]
        return [(_("Enrolled"), [len(arm) for arm in arms]), *rows]

    @cached_property
    def erased(self) -> dict[str, int]:
        """By arm, those who were randomised and whose visits are no longer held."""
        gone = self.pilot.participants.filter(enrolments=None)
        return dict(gone.values_list("arm").annotate(Count("pk")))

    @property
    def randomised(self) -> int:
        return len(self.firsts) + self.merged + sum(self.erased.values())

    @property
    def merged(self) -> int:
        return self.records.visits.filter("was_merged")["person"].n_unique()

    @property
    def awaiting_new_slot(self) -> int:
        return len(self.due.filter(pl.col("status") != BOOKED, last_status=BOOKED))

    @cached_property
    def balance(self) -> list[groups.Trait]:
        return groups.balance(self.firsts)

    @cached_property
    def groupings(self) -> list[groups.Grouping]:
        """Not before the end: two days' tables could differ by one patient."""
        return [] if self.is_interim else groups.by_group(self.due)

    @property
    def group_rows(self) -> list[tuple[str | None, Comparison]]:
        return [(group.name, group.missed) for each in self.groupings for group in each.groups]

    @property
    def side_effects(self) -> list[tuple[Any, Comparison]]:
        rows = [
            (_("Slot given up and filled again"), self.refilled),
            (_("Missed, and discharged within %d days") % DISCHARGE_DAYS, self.discharged),
        ]
        return [(label, arms) for label, arms in rows if arms]

    @cached_property
    def contact(self) -> dict[str, Comparison]:
        return {name: Comparison.of(self.due, pl.col(name)) for name in ("tried", "reached")}

    @cached_property
    def refilled(self) -> Comparison | None:
        """None where the waitlist followed none of the slots that were given up."""
        if self.due.filter(GIVEN_UP)["slot"].count():
            return Comparison.of(self.due, GIVEN_UP & pl.col("slot").is_in(REFILLED))
        return None

    @cached_property
    def discharged(self) -> Comparison | None:
        if self.records.sends_discharges:
            return Comparison.of(self.due, pl.col("discharged"))
        return None

    @cached_property
    def effort(self) -> Effort | None:
        if self.verdict.key == "too_few" or not (difference := self.primary.missed.difference):
            return None
        called = self.due.filter(IS_CALL_ARM)
        return Effort.of(
            self.records.calls.join(called, "enrolment", "semi"), len(called), difference
        )

    @cached_property
    def per_miss(self) -> dict[str, PerMiss | None]:
        if not (effort := self.effort):
            return {}
        amounts = {"patients": effort.patients, "calls": effort.made, "minutes": effort.minutes}
        return {name: effort.per_miss(it) for name, it in {**amounts, "cost": self.cost}.items()}

    @property
    def cost(self) -> float | None:
        return self.effort.cost(self.pilot.hourly_cost) if self.effort else None

    @property
    def saving(self) -> Estimate | None:
        each = self.pilot.miss_cost
        return self.effort.prevented.times(each) if self.effort and each is not None else None

    @property
    def net_saving(self) -> Estimate | None:
        return self.saving.plus(-self.cost) if self.saving and self.cost is not None else None


def open_report(pilot: Pilot, *, by: str) -> Report:
    """For a pilot that has started. Seeing an unfinished result counts as a look."""
    now = timezone.now()
    report = Report(pilot, load_records(pilot, now), now)
    if report.is_interim and len(report.due):
        _count_look(pilot, by=by)
    return report


@transaction.atomic
def _count_look(pilot: Pilot, *, by: str) -> None:
    pilot.looks.get_or_create(day=timezone.localdate())
    audit.record(audit.Action.VIEWED, f"Interim results of {pilot}", by=by, subject=pilot)
