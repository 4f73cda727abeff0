"""Matches a file's headers to the standard columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from scheduling.columns import EXTRA_PREFIX
from scheduling.imports import cells
from scheduling.imports.matching import (
    day_beside_start,
    header_key,
    is_synonym,
    likely_header,
    sure_readings,
    time_beside,
)
from scheduling.imports.profiles import Profile, columns_of
from scheduling.ingest import Refused
from scheduling.ingest.values import TYPES
from scheduling.kinds import KINDS
from scheduling.quoting import excerpt
from scheduling.status_maps import STATUS_MAPS

# To leave one of these unread for being ambiguous would file visits under the wrong heading.
ESSENTIAL = ("appointment_id", "patient_id", "clinic")
DATED = ("time", "date")
HALF_OF_DAY = r"(start|appt|appointment)?(time)?(am(or)?pm|meridie[mn]|meridian)"
# For each column, the headers that make it.
Columns = dict[str, list[str]]


@dataclass(frozen=True)
class Shape:
    """The columns that a kind of file may have."""

    names: Sequence[str]
    required: Sequence[str]
    has_synonyms: bool = False

    @classmethod
    def of(cls, kind: str) -> "Shape":
        names = [column.name for column in columns_of(KINDS[kind])]
        return cls(names, KINDS[kind].required, has_synonyms=True)


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    # For each column that the file has, the positions of the cells that make it.
    positions: dict[str, list[int]]
    profile: Profile
    by_synonym: Columns
    suggested: Columns

    @property
    def ignored(self) -> list[str]:
        used: set[int | None] = {
            position for positions in self.positions.values() for position in positions
        }
        used |= {self._half_of_day}
        return [header for at, header in enumerate(self.headers) if header and at not in used]

    @property
    def _half_of_day(self) -> int | None:
        """A column of AM and PM, without which 2:30 would be read as the small hours."""
        keys = list(map(header_key, self.headers)) if "start" in self.positions else []
        return next((at for at, key in enumerate(keys) if re.fullmatch(HALF_OF_DAY, key)), None)

    @property
    def _ends_in_start(self) -> bool:
        return header_key(self.headers[self.positions["start"][-1]]) == "start"

    def columns(self, records: pl.DataFrame) -> pl.DataFrame:
        """From each record's `cells`. Its `line` and `problem` stay."""
        given = {
            name: [pl.lit(self._cells(records["cells"], name, at)) for at in positions]
            for name, positions in self.positions.items()
        }
        reasons, full_name = given.pop("status_reason", None), given.pop("full_name", None)
        made = {
            name: cells.dated(parts) if TYPES.get(name) in DATED else cells.joined(parts)
            for name, parts in given.items()
        }
        if len(start := given.get("start", [])) == 2 and self._ends_in_start:
            made["start"] = cells.on_day_if_bare(*start)
        if (at := self._half_of_day) is not None:
            made["start"] = cells.in_half_of_day(
                made["start"], pl.col("cells").list.get(at, null_on_oob=True)
            )
        if reasons:
            made["status"] = cells.with_reasons(made["status"], reasons)
        if full_name:
            made = cells.names_in(cells.joined(full_name)) | made
        return records.select("line", "problem", **made)

    def _cells(self, rows: pl.Series, name: str, at: int) -> pl.Series:
        kind, name = TYPES.get(name), name.removeprefix(EXTRA_PREFIX)
        text = cells.as_typed(rows.list.get(at, null_on_oob=True), kind)
        if swaps := {old.lower(): new for old, new in self.profile.values.get(name, {}).items()}:
            key = text.str.to_lowercase().str.replace(r"^([0-9]+)\.0$", "$1")
            text = key.replace_strict(swaps, default=text)
        text = text.replace(list({"", *self.profile.missing.get(name, [])}), None)
        if name == "start":
            text = cells.without_ends(text)
        return cells.without_serials(text, kind) if kind and kind in DATED else text


def named_columns(profile: Profile) -> Columns:
    named = {
        name: [headers] if isinstance(headers, str) else headers
        for name, headers in profile.columns.items()
    }
    return named | {EXTRA_PREFIX + name: [header] for name, header in profile.extras.items()}


def resemblance(row: Sequence[str], profile: Profile, shape: Shape) -> int:
    """How many of a row's cells are headers that we expect."""
    named = (header for headers in named_columns(profile).values() for header in headers)
    expected = set(map(header_key, [*shape.names, *named]))
    synonyms_of = shape.names if shape.has_synonyms else ()
    return sum(key in expected or is_synonym(key, synonyms_of) for key in set(map(header_key, row)))


def match_headers(headers: list[str], profile: Profile, shape: Shape) -> Layout:
    """The profile's columns, then standard headers, then synonyms. Refuses if that won't do."""
    if foreign := [name for name in profile.columns if name not in shape.names]:
        raise Refused(f"The profile maps {foreign[0]}, which a file of {profile.kind} can't have.")
    stated, by_synonym, unsure = find_columns(headers, profile, shape)
    for name, ways in unsure.items():
        if name in (*shape.required, *ESSENTIAL):
            either = " or ".join(f"“{' + '.join(way)}”" for way in ways)
            raise Refused(
                f"{name} could be {either}. Say which under columns in an import profile."
            )
    found = stated | by_synonym
    suggested = suggest_columns(headers, found, profile, shape)

    keys = list(map(header_key, headers))
    needed = [header for each in found.values() for header in each]
    absent = [name for name in shape.required if name not in found]
    if absent := absent + [header for header in needed if header_key(header) not in keys]:
        missing, shown = " or ".join(map(excerpt, absent)), ", ".join(map(excerpt, headers[:20]))
        hints = {name: each for name, each in suggested.items() if name in absent}
        raise Refused(
            f"The file has no column named {missing}. Its columns are: {shown}. "
            + (f"Perhaps {in_words(hints)}. " if hints else "")
            + "Rename them, or map them with an import profile."
        )
    if repeated := [header for header in needed if keys.count(header_key(header)) > 1]:
        raise Refused(f"The file has more than one column named {repeated[0]}.")
    positions = {name: [keys.index(header_key(h)) for h in each] for name, each in found.items()}
    return Layout(headers, positions, profile, by_synonym, suggested)


def find_columns(
    headers: list[str], profile: Profile, shape: Shape
) -> tuple[Columns, Columns, dict[str, list[list[str]]]]:
    """Those that are stated, those found by a synonym, and those that several headers could be."""
    stated = named_columns(profile)
    keys = set(_free(headers, stated, profile).values())
    standard = {n: [n] for n in shape.names if n not in stated and header_key(n) in keys}
    stated |= standard
    by_synonym: Columns = {}
    unsure = {}
    for name in shape.names if shape.has_synonyms else ():
        free = _free(headers, stated | by_synonym, profile)
        if name in standard and TYPES.get(name) == "time" and (time := time_beside(name, free)):
            by_synonym[name] = [name, *time]
        elif name == "start" and name in standard and (day := day_beside_start(free)):
            by_synonym[name] = [*day, name]
        elif name not in stated and not _is_covered(name, stated | by_synonym):
            if len(ways := sure_readings(name, free)) == 1:
                by_synonym[name] = ways[0]
            elif ways:
                unsure[name] = ways
    return stated, by_synonym, unsure


def suggest_columns(headers: list[str], found: Columns, profile: Profile, shape: Shape) -> Columns:
    suggested: Columns = {}
    for name in shape.names if shape.has_synonyms else ():
        if name not in found and not _is_covered(name, found):
            taken = found | suggested
            # A record number can serve as the patient's id too.
            if name == "patient_id":
                taken.pop("record_number", None)
            if header := likely_header(name, _free(headers, taken, profile)):
                suggested[name] = [header]
    return suggested


def suggest_status_map(headers: list[str]) -> str | None:
    keys = list(map(header_key, headers))
    for name, each in STATUS_MAPS.items():
        if any(re.fullmatch(each.telltale, key) for key in keys):
            return name
    return None


def in_words(columns: Columns) -> str:
    return ", ".join(f"“{' + '.join(headers)}” is {name}" for name, headers in columns.items())


def _is_covered(name: str, found: Columns) -> bool:
    return name == "full_name" and "family_name" in found


def _free(headers: list[str], found: Columns, profile: Profile) -> dict[str, str]:
    """The headers that nothing has taken, each with its key."""
    taken = {header_key(h) for each in (*found.values(), profile.ignored) for h in each}
    return {header: key for header in headers if (key := header_key(header)) and key not in taken}
