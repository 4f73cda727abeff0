"""What became of each enrolled visit, and the arms compared by intention to treat."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import polars as pl
from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from interventions.pilots.results.intervals import IS_CALL_ARM, Comparison
from scheduling.statuses import BOOKED, CALLED_OFF, CAME, RESCHEDULED, Status


class Ending(TextChoices):
    ATTENDED = "attended", _("Attended")
    MISSED = "missed", _("Missed")
    CANCELLED = "cancelled", _("Cancelled, and not a miss")
    MOVED = "moved", _("Moved, and not a miss")
    OTHER = "other", _("Entered in error, or otherwise left out")
    UNKNOWN = "unknown", _("No outcome recorded")
    TO_COME = "to_come", _("Still to come")


def ended(*endings: Ending) -> pl.Expr:
    return pl.col("ending").is_in([ending.value for ending in endings])


IS_DUE, IS_UNKNOWN = ~ended(Ending.TO_COME), ended(Ending.UNKNOWN)
MISSED, ATTENDED = ended(Ending.MISSED), ended(Ending.ATTENDED)
GIVEN_UP = ended(Ending.CANCELLED, Ending.MOVED)
EVENTUALLY = pl.col("last_status").is_in(CAME)


def with_endings(visits: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Needs the policy's label as `missed`."""
    status = pl.col("status")
    # Undoing an import voids its slots. The visit may still have taken place, as a new one.
    is_voided = (status == Status.ENTERED_IN_ERROR.value) & pl.col("undone_at").is_not_null()
    endings = {
        # Even if it is cancelled already: counting those early would flatter the call arm.
        Ending.TO_COME: pl.col("day_end") >= now,
        Ending.MISSED: pl.col("missed"),
        Ending.ATTENDED: status.is_in(CAME),
        Ending.MOVED: status == RESCHEDULED,
        Ending.CANCELLED: status.is_in(CALLED_OFF),
        Ending.UNKNOWN: (status == BOOKED) | is_voided,
        Ending.OTHER: pl.lit(True),
    }
    ending = pl.coalesce(pl.when(case).then(pl.lit(each.value)) for each, case in endings.items())
    return visits.with_columns(ending=ending)


def as_people(visits: pl.DataFrame) -> pl.DataFrame:
    """Records that were randomised apart and then merged are one `person`, in their first arm."""
    in_order = visits.sort("randomised_at", "participant", "enrolment")
    is_earliest = pl.col("participant") == pl.col("participant").first().over("person")
    return in_order.with_columns(
        arm=pl.col("arm").first().over("person"),
        is_first=pl.col("is_first") & is_earliest,
        was_merged=~is_earliest,
    )


@dataclass(frozen=True)
class Effects:
    """Every rate is out of all the visits whose day is over."""

    missed: Comparison
    attended: Comparison
    eventually: Comparison
    given_up: Comparison
    unknown: Comparison
    # Misses again: leaving out visits with no outcome, and then taking them for or against calls.
    if_known: Comparison
    at_best: Comparison
    at_worst: Comparison

    @classmethod
    def of(cls, visits: pl.DataFrame) -> Self:
        due = visits.filter(IS_DUE)
        return cls(
            missed=Comparison.of(due, MISSED),
            attended=Comparison.of(due, ATTENDED),
            eventually=Comparison.of(due, EVENTUALLY),
            given_up=Comparison.of(due, GIVEN_UP),
            unknown=Comparison.of(due, IS_UNKNOWN),
            if_known=Comparison.of(due.filter(~IS_UNKNOWN), MISSED),
            at_best=Comparison.of(due, MISSED | (IS_UNKNOWN & ~IS_CALL_ARM)),
            at_worst=Comparison.of(due, MISSED | (IS_UNKNOWN & IS_CALL_ARM)),
        )

    def table(self) -> list[tuple[Any, Comparison]]:
        return [
            (_("Missed"), self.missed),
            (_("Attended that slot"), self.attended),
            (_("Attended it, or the slot it was moved to"), self.eventually),
            (_("Cancelled or moved, and not a miss"), self.given_up),
        ]

    def bounds(self) -> list[tuple[Any, Comparison]]:
        return [
            (_("Leaving those visits out"), self.if_known),
            (_("Best case: only the controls' were missed"), self.at_best),
            (_("Worst case: only the call arm's were missed"), self.at_worst),
        ]

    @property
    def unknowns(self) -> int:
        return self.unknown.call.events + self.unknown.control.events

    @property
    def rests_on_unknowns(self) -> bool:
        """Whether the visits with no outcome could turn the difference round."""
        best, worst = self.at_best.difference, self.at_worst.difference
        return bool(self.unknowns and best and worst and best.value <= 0 <= worst.value)
