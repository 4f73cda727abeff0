"""Everything the maths may know, as frames.

A fact counts at a moment when `known_from < moment <= known_until`.
"""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Self

import polars as pl

from risk.labels import Policy, at_short_notice
from risk.weights import no_controls
from scheduling.clock import INSTANT, Clocks

PERIOD = ["known_from", "known_until"]
# Unlike ids, this order is the same however and wherever the data was loaded.
DIARY_ORDER = ["day", "start", "booked_at", "booked_on", "age", "extras"]


def known_at(moment: datetime | pl.Expr) -> pl.Expr:
    return (pl.col("known_from") < moment) & (moment <= pl.col("known_until"))


def join_facts(left: pl.DataFrame, right: pl.DataFrame, on: str) -> pl.DataFrame:
    """Pairs of facts, for the period in which both were believed."""
    return (
        left.join(right, on)
        .with_columns(
            known_from=pl.max_horizontal("known_from", "known_from_right"),
            known_until=pl.min_horizontal("known_until", "known_until_right"),
        )
        .drop("known_from_right", "known_until_right")
        .filter(pl.col("known_from") < pl.col("known_until"))
    )


def as_known(visits: pl.DataFrame, facts: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """For each visit, the one matching fact that was believed at its moment, or nulls."""
    asked = visits.select(*on, "moment").with_row_index()
    known = asked.join(facts, on).filter(known_at(pl.col("moment")))
    found = asked.select("index").join(known, "index", "left", maintain_order="left")
    return found.drop(*asked.columns, *PERIOD)


@dataclass(frozen=True)
class History:
    policy: Policy
    clinics: pl.DataFrame
    # Every version that we have held of each.
    bookings: pl.DataFrame
    outcomes: pl.DataFrame
    patients: pl.DataFrame
    merges: pl.DataFrame
    events: pl.DataFrame
    weather: pl.DataFrame
    # When each appointment, or one that it replaced, was first listed for outreach.
    listings: pl.DataFrame
    # The `weight` of each `appointment` that a pilot left uncalled by chance.
    controls: pl.DataFrame = field(default_factory=no_controls)

    def with_controls(self, controls: pl.DataFrame) -> Self:
        """A control's successors stand in for those of listed visits, so they share its weight."""
        moves = self.bookings.select(successor="appointment", appointment="replaces").unique()
        latest = controls
        while len(latest):
            latest = latest.join(moves, "appointment").select("weight", appointment="successor")
            latest = latest.join(controls, "appointment", "anti").sort("weight")
            latest = latest.unique("appointment", keep="first").select(controls.columns)
            controls = pl.concat([controls, latest])
        return replace(self, controls=controls)

    @cached_property
    def clocks(self) -> Clocks:
        return Clocks(self.clinics["zone"])

    @property
    def clinic_names(self) -> dict[int, str]:
        return dict(self.clinics.select("clinic", "name").rows())

    @cached_property
    def diary(self) -> pl.DataFrame:
        """The bookings, each with its clinic's settings and the bounds of its local day."""
        day = pl.col("day")
        days = (
            self.bookings.select("clinic", "day")
            .unique()
            .join(self.clinics.select("clinic", "zone", "specialty", "notice_hours"), "clinic")
            .with_columns(day_start=self.clocks.day_start(day), day_end=self.clocks.day_end(day))
        )
        lead_days = (day - pl.col("booked_on")).dt.total_days()
        return self.bookings.join(days, ["clinic", "day"]).with_columns(
            hour=self.clocks.wall_time(pl.col("start")).dt.hour(),
            begins=pl.coalesce("start", "day_start"),
            lead_days=lead_days.clip(lower_bound=0).cast(pl.Int32),
        )

    @cached_property
    def closed(self) -> pl.DataFrame:
        """The bookings that have an outcome, with the policy's label as `missed`."""
        changed_from = pl.coalesce("changed_at", self.clocks.day_start(pl.col("changed_on")))
        return (
            join_facts(self.diary, self.outcomes, "appointment")
            .join(self.listings, "appointment", "left")
            .with_columns(changed_from=changed_from)
            .with_columns(
                missed=self.policy.missed(),
                short_notice=at_short_notice(),
                listed=(pl.col("listed_at") <= pl.col("known_from")).fill_null(False),
            )
            .drop("changed_from", "changed_on", "changed_at", "listed_at")
        )

    def standing(self, *columns: str) -> pl.DataFrame:
        """Facts whose `stands` sums to the bookings that have no outcome yet.

        A booking with no booking time is left out: in history, we can't tell when it was made.
        """
        return pl.concat(
            facts.select(*columns, *PERIOD, "booked_on", stands=pl.lit(sign, pl.Int8))
            .drop_nulls("booked_on")
            .drop("booked_on")
            for facts, sign in ((self.diary, 1), (self.closed, -1))
        )

    def labels(self, moment: datetime) -> pl.DataFrame:
        """The visits whose day was over by then, and that say what patients do unprompted."""
        unlisted = self.over(moment).filter(~pl.col("listed"))
        weighed = unlisted.join(self.controls, "appointment", "left", maintain_order="left")
        return weighed.with_columns(pl.col("weight").fill_null(1))

    def over(self, moment: datetime) -> pl.DataFrame:
        """The visits whose day was over by then and that were kept or missed, listed or not."""
        return self.closed.filter(
            known_at(moment), pl.col("day_end") < moment, pl.col("missed").is_not_null()
        )

    def awaited(self, questions: pl.DataFrame) -> pl.DataFrame:
        """For each `appointment` and `moment`, booking and patient as then known, if it stood."""
        asked, moment = ["appointment", "moment"], pl.col("moment")
        settled = questions.select(asked).join(self.outcomes, "appointment")
        visits = (
            questions.join(settled.filter(known_at(moment)), asked, "anti")
            .join(self.diary, "appointment")
            .filter(known_at(moment))
            .drop(PERIOD)
            .sort("moment", *DIARY_ORDER, "appointment")
        )
        return visits.hstack(as_known(visits, self.patients, ["patient"]))

    def awaited_between(
        self, clinics: list[int], first: date, last: date, moment: datetime
    ) -> pl.DataFrame:
        due = self.diary.filter(
            known_at(moment), pl.col("clinic").is_in(clinics), pl.col("day").is_between(first, last)
        )
        return self.awaited(due.select("appointment", moment=pl.lit(moment, INSTANT)))

    def narrowed_to(self, appointments: pl.Series) -> Self:
        wanted = pl.col("appointment").is_in(appointments.implode())
        return replace(
            self, bookings=self.bookings.filter(wanted), outcomes=self.outcomes.filter(wanted)
        )

    def of_whole_person(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Repeats each fact under the patient's other records, for as long as they were merged."""
        if self.merges.is_empty():
            return facts
        shared = join_facts(facts, self._same_person, "patient").with_columns(patient="other")
        return pl.concat([facts, shared.select(facts.columns)])

    @cached_property
    def _same_person(self) -> pl.DataFrame:
        links = pl.concat(
            self.merges.select(*PERIOD, patient=one, other=other)
            for one, other in (("duplicate", "survivor"), ("survivor", "duplicate"))
        )
        onward = links.rename({"patient": "other", "other": "next"})
        paths, found = links.with_columns(last="patient"), [links]
        # At any one time merges form trees, so a walk that never turns back must end.
        while len(paths):
            paths = join_facts(paths, onward, "other").filter(pl.col("next") != pl.col("last"))
            paths = paths.select(*PERIOD, "patient", last="other", other="next")
            found.append(paths.select(links.columns))
        return pl.concat(found)
