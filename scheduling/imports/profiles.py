"""An import profile: how one system's export maps to the standard columns."""

import codecs
import os
import tomllib
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from django.core.exceptions import ValidationError as InvalidField
from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from scheduling import audit
from scheduling.columns import Column
from scheduling.ingest import Reading, Refused
from scheduling.ingest.delivery import ClockChange, DateOrder
from scheduling.kinds import APPOINTMENTS, KINDS, Kind
from scheduling.models import ImportProfile
from scheduling.places import check_zone, country_choices
from scheduling.quoting import excerpt
from scheduling.status_maps import STATUS_MAPS
from scheduling.statuses import MEANINGS

FAULTS_SHOWN = 5
BUILT_IN = Path(__file__).parent / "builtin"
TIMES = [name for kind in KINDS.values() for name in kind.times]
# Only files have these. Each is folded into the column that it is listed under.
FILE_COLUMNS = {
    "status": Column("status_reason", "text", "A cancel reason or code that explains the status."),
    "family_name": Column("full_name", "text", "The patient's whole name, or `Family, Given`."),
}


def columns_of(kind: Kind) -> list[Column]:
    return [
        each for column in kind.columns for each in (column, FILE_COLUMNS.get(column.name)) if each
    ]


NAMES = [column.name for kind in KINDS.values() for column in columns_of(kind)]


def _one_of(choices: list[str], what: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"“{value}” is not {what}")
        return value

    return AfterValidator(check)


def _check_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError(f"“{name}” is not a text encoding") from None
    return name


def _in_order(days: tuple[int, int]) -> tuple[int, int]:
    if days[0] > days[1]:
        raise ValueError("give the first day and then the last, like [0, 14]")
    return days


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Text = Annotated[str, AfterValidator(_storable)]
DaysAhead = Annotated[int, Field(ge=0, le=3660)]
ColumnName = Annotated[str, _one_of(NAMES, "a standard column")]
Meaning = Annotated[str, _one_of(list(MEANINGS), f"one of {', '.join(MEANINGS)}")]
Country = Annotated[str, _one_of([code for code, _ in country_choices()], "a country code")]
MapName = Annotated[str, _one_of(list(STATUS_MAPS), f"one of {', '.join(STATUS_MAPS)}")]
ExtraName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1] = 1
    kind: Annotated[str, _one_of(list(KINDS), f"one of {', '.join(KINDS)}")] = APPOINTMENTS.name
    timezone: Annotated[str, AfterValidator(check_zone)] | None = None
    country: Country | None = None
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    sheet: Text | None = None
    date_order: DateOrder | None = None
    clock_change: ClockChange | None = None
    ignore_offsets: bool = False
    dates_only: list[Annotated[str, _one_of(TIMES, "a time column")]] = []
    status_map: MapName | None = None
    # The file has every booking from the first to the last of these days after its extraction.
    complete_days: Annotated[tuple[DaysAhead, DaysAhead], AfterValidator(_in_order)] | None = None
    # Headers to leave unread, though they are standard or a synonym.
    ignored: list[Text] = []
    # Several headers are joined with a space. For a time, two are its date and its time of day.
    columns: dict[ColumnName, Text | Annotated[list[Text], Field(min_length=1)]] = {}
    extras: dict[ExtraName, Text] = {}
    statuses: dict[Text, Meaning] = {}
    missing: dict[ColumnName | ExtraName, list[Text]] = {}
    values: dict[ColumnName | ExtraName, dict[Text, Text]] = {}

    def changed(self, **settings: Any) -> Self:
        return self.model_validate(self.model_dump(exclude_unset=True) | settings)

    def for_kind(self, kind: str) -> Self:
        """A profile that names no kind serves for any."""
        if "kind" in self.model_fields_set and self.kind != kind:
            raise Refused(f"The profile is for a file of {self.kind}, not of {kind}.")
        return self.changed(kind=kind)

    def as_toml(self) -> str:
        stated = {"version": self.version, "kind": self.kind}
        return tomli_w.dumps(stated | self.model_dump(mode="json", exclude_defaults=True))

    def reading(self) -> Reading:
        return Reading(
            timezone=self.timezone,
            country=self.country or "",
            date_order=self.date_order,
            clock_change=self.clock_change,
            ignore_offsets=self.ignore_offsets,
            dates_only=frozenset(self.dates_only),
            status_map=self.status_map,
            statuses=self.statuses,
            complete_days=self.complete_days,
        )


def built_in_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def profile_names() -> list[str]:
    return [*ImportProfile.objects.values_list("name", flat=True), *built_in_profiles()]


def load_profile(name_or_path: str) -> Profile:
    """A stored profile, a built-in one, or a TOML file."""
    if stored := ImportProfile.objects.filter(name=name_or_path).first():
        return parse_profile(stored.text, stored.name)
    path = built_in_profiles().get(name_or_path, Path(name_or_path))
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises if the name is too long.
        raise Refused(
            f"There is no profile “{excerpt(name_or_path, 200)}”. "
            f"Give the path of a TOML file, or one of: {', '.join(profile_names())}."
        )
    try:
        return parse_profile(path.read_text("utf-8-sig"), path.name)
    except (OSError, UnicodeError) as error:
        raise Refused(f"The profile {path.name} is not readable as UTF-8: {error}") from None


def parse_profile(text: str, name: str) -> Profile:
    try:
        return Profile.model_validate(tomllib.loads(text))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc'][:2]))}: {e['msg']}" for e in error.errors())
        shown = "; ".join(excerpt(fault, 350) for fault in islice(faults, FAULTS_SHOWN))
        raise Refused(f"The profile {name} is not valid. {shown}.") from None
    except (ValueError, RecursionError) as error:
        why = excerpt(str(error), 350)
        raise Refused(f"The profile {name} is not readable as TOML: {why}") from None


def check_profile_name(name: str) -> None:
    if name in built_in_profiles():
        raise InvalidField(_("A built-in profile has this name."))


@transaction.atomic
def save_profile(name: str, profile: Profile, *, by: str) -> None:
    stored = ImportProfile.objects.filter(name=name).first() or ImportProfile(name=name)
    if stored.pk and parse_profile(stored.text, name).as_toml() == profile.as_toml():
        return
    action = audit.Action.CHANGED if stored.pk else audit.Action.ADDED
    changes = {"mapping": (stored.text, profile.as_toml())}
    stored.text = profile.as_toml()
    stored.save()
    audit.record(action, f"Import profile: {name}", by=by, subject=stored, changes=changes)
