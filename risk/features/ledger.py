"""Asks, for many visits at once, what was known about each at its own scoring moment."""

from functools import cached_property

import numpy as np
import polars as pl

from risk.features.numbering import LARGEST, Numbers, distinct, group_numbers, in_order, numbers_of

DAY_MICROSECONDS = 86_400 * 10**6


class Ledger:
    """The facts that share the `by` columns with each visit.

    Facts and visits are laid on one line, ordered by group and then by time. A fact is entered
    where it became known and struck out where it stopped being so. A visit's total is then what
    was entered in its group before its place less what was struck out, at the cost of a sort.
    """

    def __init__(self, visits: pl.DataFrame, facts: pl.DataFrame, by: list[str]) -> None:
        self._facts = facts
        moments = numbers_of(visits["moment"])
        self._moments = np.unique(moments)
        self._stride = len(self._moments) + 1
        asked, held = group_numbers(visits, facts, by, self._stride)
        self._group_starts = held * self._stride
        turn = np.searchsorted(self._moments, moments)
        self._places, self._place_of_visit = distinct(asked * self._stride + turn)

    def totals(self, within_days: int | None = None, **amounts: pl.Expr) -> pl.DataFrame:
        """Sums of whole numbers, optionally only for facts whose day ended so recently."""
        until = self._times("known_until")
        if within_days is not None:
            expiry = self._times("day_end") + within_days * DAY_MICROSECONDS
            until = np.maximum(self._times("known_from"), np.minimum(until, expiry))
        # Most facts outlast every moment, and need no striking out.
        ending = np.flatnonzero(until < self._moments.max(initial=-LARGEST))
        order, *bounds = self._passed(self._place(until[ending], ending))
        struck_out = ending[order], *bounds
        values = self._facts.with_columns(**amounts)

        def total(name: str) -> np.ndarray:
            amount = numbers_of(values[name], blank=0)
            standing = _sums(amount, *self._entered) - _sums(amount, *struck_out)
            return standing.astype(np.int32)[self._place_of_visit]

        return pl.DataFrame({name: total(name) for name in amounts})

    def latest(self, count: int, column: str) -> list[pl.Series]:
        """A column of each visit's most recent facts, newest first, and null where they run out.

        The facts must be in order of when each `begins`.
        """
        order, first, cursor = self._passed(self._place(self._times("begins")))
        known_from, known_until = self._known_from, self._place(self._times("known_until"))
        found = np.full((count, len(self._places)), -1, np.int32)
        filled = np.zeros(len(self._places), np.int64)
        looking = np.flatnonzero(cursor > first)
        while len(looking):
            cursor[looking] -= 1
            fact, place = order[cursor[looking]], self._places[looking]
            holds = (known_from[fact] <= place) & (place < known_until[fact])
            found[filled[looking[holds]], looking[holds]] = fact[holds]
            filled[looking[holds]] += 1
            looking = looking[(filled[looking] < count) & (cursor[looking] > first[looking])]
        # Position -1 is the null that is added here.
        values = self._facts[column].extend_constant(None, 1)
        return [values.gather(positions[self._place_of_visit]) for positions in found]

    @cached_property
    def _known_from(self) -> Numbers:
        return self._place(self._times("known_from"))

    @cached_property
    def _entered(self) -> tuple[Numbers, Numbers, Numbers]:
        return self._passed(self._known_from)

    def _times(self, column: str) -> Numbers:
        return numbers_of(self._facts[column])

    def _place(self, times: Numbers, facts: Numbers | slice = slice(None)) -> Numbers:
        """A fact's place on the line: its group, then the first scoring moment after its time."""
        return self._group_starts[facts] + np.searchsorted(self._moments, times, side="right")

    def _passed(self, places: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """The facts in line order, and the span of them from each visit's group to its place."""
        order, line = in_order(places)
        first = np.searchsorted(line, self._places - self._places % self._stride)
        return order, first, np.searchsorted(line, self._places, side="right")


def _sums(amounts: Numbers, order: Numbers, first: Numbers, last: Numbers) -> Numbers:
    running = np.concatenate([[0], np.cumsum(amounts[order])])
    spanned: Numbers = running[last] - running[first]
    return spanned
