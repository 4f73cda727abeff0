"""Finds the headers that stand for a standard column, going by its synonyms."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from scheduling.imports.synonyms import APPT, LIKELY, MOMENTS, NOTHING, SURE


def header_key(header: str) -> str:
    """Without case or spacing. The # of "Appt #" says number."""
    return re.sub(r"[\W_]", "", re.sub(r"(?<=.)#\s*$", "number", header.casefold()[:200]))


def sure_readings(name: str, free: Mapping[str, str]) -> list[list[str]]:
    """Each way to make the column from the `free` headers, which are given with their keys."""
    if name not in MOMENTS:
        return [[header] for header in _first_found(SURE.get(name, ()), free)]
    moment = MOMENTS[name]
    for day, time in moment.tiers():
        if days := _first_found([day], free):
            # A date's own partner first. "Appt Date" also goes with "Start Time".
            times = [] if time == NOTHING else _first_found([time, *moment.times], free)
            return [[d, t] for d in days for t in times] or [[d] for d in days]
    # Some systems call a whole date and time its time.
    return [[header] for header in _first_found(moment.times, free)] if name == "start" else []


def time_beside(name: str, free: Mapping[str, str]) -> list[str]:
    """The time of day for a standard header that may hold only the date."""
    return _first_found([f"{header_key(name)}time", *["time"] * (name == "start")], free)[:1]


def day_beside_start(free: Mapping[str, str]) -> list[str]:
    """The date for a standard header that may hold only the time."""
    days = _first_found([f"{APPT}date", "date"], free)
    return days if len(days) == 1 else []


def likely_header(name: str, free: Mapping[str, str]) -> str | None:
    return next(iter(_first_found(LIKELY.get(name, ()), free)), None)


def is_synonym(key: str, names: Iterable[str]) -> bool:
    return bool(key) and any(re.fullmatch(_any_synonym(name), key) for name in names)


@cache
def _any_synonym(name: str) -> str:
    tiers = MOMENTS[name].tiers() if name in MOMENTS else []
    return "|".join([*SURE.get(name, ()), *(each for tier in tiers for each in tier), NOTHING])


def _first_found(patterns: Iterable[str], free: Mapping[str, str]) -> list[str]:
    for pattern in patterns:
        if found := [header for header, key in free.items() if re.fullmatch(pattern, key)]:
            return found
    return []
