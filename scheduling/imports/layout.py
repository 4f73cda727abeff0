"""Matches a file's headers to the standard columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from scheduling.columns import EXTRA_PREFIX, NAMES, REQUIRED
from scheduling.imports.profiles import Profile
from scheduling.ingest import Refused
from scheduling.spreadsheets import unguarded


@dataclass(frozen=True)
class Shape:
    """The columns that a kind of file may have."""

    names: Sequence[str]
    required: Sequence[str]


APPOINTMENTS = Shape(NAMES, REQUIRED)


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    # For each column that the file has, the positions of the cells that make it.
    positions: dict[str, list[int]]
    missing_values: dict[str, list[str]]

    @property
    def ignored(self) -> list[str]:
        used = {position for positions in self.positions.values() for position in positions}
        return [header for at, header in enumerate(self.headers) if header and at not in used]

    def columns(self, cells: pl.Expr) -> list[pl.Expr]:
        def column(name: str) -> pl.Expr:
            parts = [cells.list.get(at, null_on_oob=True) for at in self.positions[name]]
            text = parts[0] if len(parts) == 1 else pl.concat_str(parts, separator=" ")
            text = unguarded(text).str.strip_chars()
            blanks = ["", *self.missing_values.get(name.removeprefix(EXTRA_PREFIX), [])]
            return pl.when(~text.is_in(blanks)).then(text).alias(name)

        return [column(name) for name in self.positions]


def wanted_headers(profile: Profile) -> dict[str, list[str]]:
    named = {
        name: [headers] if isinstance(headers, str) else headers
        for name, headers in profile.columns.items()
    }
    return named | {EXTRA_PREFIX + name: [header] for name, header in profile.extras.items()}


def resemblance(cells: list[str], profile: Profile, shape: Shape) -> int:
    """How many of a row's cells are headers that we expect."""
    expected = [*shape.names, *(h for headers in wanted_headers(profile).values() for h in headers)]
    return len(set(map(_key, cells)) & set(map(_key, expected)))


def match_headers(cells: list[str], profile: Profile, shape: Shape) -> Layout:
    headers = [cell.strip() for cell in cells]
    while headers and not headers[-1]:
        headers.pop()
    keys = [_key(header) for header in headers]
    named = wanted_headers(profile)
    taken = {_key(header) for wanted in named.values() for header in wanted}
    standard = {
        n: [n]
        for n in shape.names
        if _key(n) not in taken and (_key(n) in keys or n in shape.required)
    }
    wanted = standard | named

    needed = [header for each in wanted.values() for header in each]
    if absent := [header for header in needed if _key(header) not in keys]:
        shown = ", ".join(header[:40] for header in headers[:20])
        raise Refused(
            f"The file has no column named {' or '.join(absent)}. Its columns are: {shown}. "
            "Rename them, or map them with an import profile."
        )
    if repeated := [header for header in needed if keys.count(_key(header)) > 1]:
        raise Refused(f"The file has more than one column named {repeated[0]}.")
    positions = {name: [keys.index(_key(h)) for h in each] for name, each in wanted.items()}
    return Layout(headers, positions, profile.missing)


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())
