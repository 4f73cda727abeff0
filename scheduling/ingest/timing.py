"""When the facts in a batch count as known."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import polars as pl
from django.utils import timezone

from scheduling.clock import ALWAYS, INSTANT, Clocks
from scheduling.models import Batch
from scheduling.statuses import CALLED_OFF

# A visit first heard of this long afterwards is history, whatever feed brings it.
BACKLOG = timedelta(days=14)
CLOCK_SKEW = timedelta(days=1)


@dataclass(frozen=True)
class Timing:
    arrived_at: datetime
    is_history: bool
    extracted_at: datetime | None
    clocks: Clocks
    # Of rows that were held, when they first arrived.
    held_since: datetime | None = None

    @classmethod
    def of(cls, batch: Batch, rows: pl.DataFrame, held_since: datetime | None = None) -> Self:
        """For rows that are being applied now."""
        clocks = Clocks(rows["zone"].unique())
        return cls(timezone.now(), batch.is_history, batch.extracted_at, clocks, held_since)

    @cached_property
    def now(self) -> pl.Expr:
        return pl.lit(self.arrived_at, INSTANT)

    @cached_property
    def stated(self) -> pl.Expr:
        """The time that the source gives for a row. Of a date alone, its last instant."""
        return pl.coalesce("updated_at", pl.lit(self.extracted_at, INSTANT))

    @cached_property
    def stated_from(self) -> pl.Expr:
        """The same, but of a date alone its first instant."""
        return pl.coalesce("updated_from", pl.lit(self.extracted_at, INSTANT))

    def written(self, stated: pl.Expr) -> pl.Expr:
        """An undated row is as new as its first arrival."""
        return stated.fill_null(pl.lit(self.held_since or self.arrived_at, INSTANT))

    def believable(self, held: str, stated: pl.Expr) -> pl.Expr:
        """A mistyped year in one update must not make every later one look out of date."""
        soon = self.now + CLOCK_SKEW
        return pl.when((pl.col(held) <= soon) | (stated > soon)).then(held)

    def as_of(self, stated: pl.Expr) -> pl.Expr:
        """What later updates are ordered against. When history arrived says nothing about it."""
        return stated if self.is_history else self.written(stated)

    def known(self, happened: pl.Expr, day: str = "day") -> pl.Expr:
        backdated = (pl.col(day) < self.arrived_at.date() - BACKLOG) | self.is_history
        return pl.when(backdated).then(pl.min_horizontal(happened, self.now)).otherwise(self.now)

    def heard(self, event: pl.Expr) -> pl.Expr:
        return pl.min_horizontal(event, self.now) if self.is_history else self.now

    def booking_made(self) -> pl.Expr:
        walked_in = pl.when("walk_in").then(self.clocks.day_end(pl.col("day")))
        booked_on = self.clocks.day_end(pl.col("booked_on"))
        return pl.coalesce("booked_at", booked_on, walked_in, pl.lit(ALWAYS, INSTANT))

    def change_made(self) -> pl.Expr:
        return pl.coalesce("changed_at", self.clocks.day_end(pl.col("changed_on")))

    def outcome_reached(self) -> pl.Expr:
        called_off = pl.when(pl.col("status").is_in(CALLED_OFF)).then(self.change_made())
        return pl.coalesce(called_off, self.clocks.day_end(pl.col("day")))

    def corrected(self, known_from: str, was_history: str) -> pl.Expr:
        """When a fact was superseded. Only history is rewritten, and only by other history."""
        earlier = pl.min_horizontal(pl.coalesce("updated_at", known_from), self.now)
        when = pl.when(pl.col(was_history) & self.is_history).then(earlier).otherwise(self.now)
        return pl.max_horizontal(when, known_from)
