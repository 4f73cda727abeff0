"""Asks, for many visits at once, what was known about each at its own scoring moment."""

from datetime import timedelta
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Positions = NDArray[np.int64]


class Ledger:
    """The facts that share the `by` columns with each visit.

    Facts and visits are laid on one line, ordered by group and then by time. A fact is entered
    where it became known and struck out where it stopped being so. A visit's total is then what
    was entered before its place less what was struck out, at the cost of a sort.
    """

    def __init__(self, visits: pl.DataFrame, facts: pl.DataFrame, by: list[str]) -> None:
        groups = visits.select(by).unique().with_row_index("group")
        asked = visits.select(*by, "moment").join(
            groups, by, "left", nulls_equal=True, maintain_order="left"
        )
        self.facts = facts.join(groups, by, maintain_order="left")
        self._moments = asked["moment"].unique().sort().to_physical().to_numpy()
        places = self._place(asked, pl.col("moment") - timedelta(microseconds=1))
        self._places, self._place_of_visit = np.unique(places, return_inverse=True)

    def totals(self, within_days: int | None = None, **amounts: pl.Expr) -> pl.DataFrame:
        """Sums of whole numbers, optionally only for facts whose day ended so recently."""
        until = pl.col("known_until")
        if within_days is not None:
            expiry = pl.col("day_end") + timedelta(days=within_days)
            until = pl.max_horizontal("known_from", pl.min_horizontal(until, expiry))
        struck_out = self._passed(self._place(self.facts, until))
        values = self.facts.with_columns(**amounts).select(pl.col(*amounts).cast(pl.Int32))

        def total(column: pl.Series) -> pl.Series:
            amount = column.fill_null(0).to_numpy()
            entered, removed = (
                np.concatenate([[0], np.cumsum(amount[order])])[count]
                for order, count in (self._entered, struck_out)
            )
            return pl.Series(column.name, (entered - removed)[self._place_of_visit], pl.Int32)

        return pl.DataFrame(map(total, values))

    def latest(self, count: int, column: str) -> list[pl.Series]:
        """A column of each visit's most recent facts, newest first, and null where they run out.

        The facts must be in order of when each `begins`.
        """
        begun = self._place(self.facts, pl.col("begins"))
        order, cursor = self._passed(begun, keep_order=True)
        known_from, known_until = self._known_from, self._place(self.facts, pl.col("known_until"))
        found = np.full((count, len(self._places)), -1)
        filled = np.zeros(len(self._places), np.int64)
        group = self._places // self._stride
        looking = np.flatnonzero(cursor > 0)
        while len(looking):
            cursor[looking] -= 1
            fact = order[cursor[looking]]
            is_own = begun[fact] // self._stride == group[looking]
            looking, fact = looking[is_own], fact[is_own]
            place = self._places[looking]
            holds = (known_from[fact] <= place) & (place < known_until[fact])
            found[filled[looking[holds]], looking[holds]] = fact[holds]
            filled[looking[holds]] += 1
            looking = looking[(filled[looking] < count) & (cursor[looking] > 0)]
        # Position -1 is the null that is added here.
        values = self.facts[column].extend_constant(None, 1)
        return [values.gather(positions[self._place_of_visit]) for positions in found]

    @property
    def _stride(self) -> int:
        return len(self._moments) + 1

    @cached_property
    def _known_from(self) -> Positions:
        return self._place(self.facts, pl.col("known_from"))

    @cached_property
    def _entered(self) -> tuple[Positions, Positions]:
        return self._passed(self._known_from)

    def _place(self, rows: pl.DataFrame, time: pl.Expr) -> Positions:
        """A row's place on the line: its group, then the first scoring moment after its time."""
        times = rows.select(time).to_series().to_physical().to_numpy()
        group = rows["group"].to_numpy().astype(np.int64)
        return group * self._stride + np.searchsorted(self._moments, times, side="right")

    def _passed(self, places: Positions, keep_order: bool = False) -> tuple[Positions, Positions]:
        """The facts in line order, and how many of them each visit's place has passed."""
        order = np.argsort(places, stable=keep_order)
        return order, np.searchsorted(places[order], self._places, side="right")
