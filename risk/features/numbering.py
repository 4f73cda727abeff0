"""Turns the ledger's groups and times into whole numbers, which sort far faster than rows join."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
LARGEST = 2**63 - 1


def numbers_of(column: pl.Series, blank: int = 0) -> Numbers:
    """Equal values get equal numbers, and times keep their order."""
    coded = column.cast(pl.Categorical).to_physical() if column.dtype == pl.String else column
    numbers = coded.cast(pl.Int64)
    return (numbers.fill_null(blank) if numbers.has_nulls() else numbers).to_numpy()


def group_numbers(
    visits: pl.DataFrame, facts: pl.DataFrame, by: list[str], room: int
) -> tuple[Numbers, Numbers]:
    """Each visit's and each fact's group, small enough to be multiplied by `room`.

    A visit with a blank is in no fact's group.
    """
    groups = np.zeros(len(visits) + len(facts), np.int64)
    for name in by:
        both = pl.concat([visits[name], facts[name]])
        codes = numbers_of(both, blank=LARGEST)
        is_blank = codes == LARGEST
        codes = codes - codes.min(initial=LARGEST) + 2
        codes[is_blank] = np.flatnonzero(is_blank) < len(visits)
        if _span(groups) * _span(codes) > LARGEST:
            groups, codes = distinct(groups)[1], distinct(codes)[1]
        groups = groups * _span(codes) + codes
    if _span(groups) * room > LARGEST:
        groups = distinct(groups)[1]
    return groups[: len(visits)], groups[len(visits) :]


def distinct(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """The different ones in order, and where each of the numbers is among them."""
    order, line = in_order(numbers)
    is_new = np.diff(line, prepend=line[:1] - 1) > 0
    places = np.empty_like(order)
    places[order] = np.cumsum(is_new) - 1
    return line[is_new], places


def in_order(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """A stable order for them, and the numbers in it. None may be negative."""
    bits = len(numbers).bit_length()
    if _span(numbers) << bits > LARGEST:
        order = np.argsort(numbers, stable=True)
        return order, numbers[order]
    # With its position in each number's low bits, a plain sort does it in a fraction of the time.
    packed = np.sort(numbers << bits | np.arange(len(numbers)))
    return packed & (1 << bits) - 1, packed >> bits


def _span(numbers: Numbers) -> int:
    return int(numbers.max(initial=0)) + 1
