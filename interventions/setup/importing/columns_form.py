import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.text import capfirst, slugify
from django.utils.translation import gettext as _

from interventions.setup.importing.fields import choice
from scheduling.columns import EXTRA_PREFIX, PATIENT_DETAILS
from scheduling.imports.layout import (
    Columns,
    Shape,
    find_columns,
    match_headers,
    resemblance,
    suggest_columns,
)
from scheduling.imports.matching import header_key
from scheduling.imports.previews import examples
from scheduling.imports.profiles import TIMES, Profile
from scheduling.imports.uploads import change_upload, profile_of
from scheduling.ingest import Refused
from scheduling.models import Upload

# One header can fill several columns.
AND = "+"
MOST_HEADERS = {"status_reason": 3, "full_name": 3} | dict.fromkeys(TIMES, 2)
TIME_OF_DAY = r"(?i)[0-9]{1,2}[:.h]?[0-9]{2}(:[0-9.]+)?\s*([ap]\.?m\.?)?|0?[.,][0-9]+"


@dataclass(frozen=True)
class Row:
    header: str
    examples: list[str]
    field: forms.BoundField
    is_guess: bool


def label_of(name: str) -> str:
    return capfirst(name.replace("_", " "))


class ColumnsForm(forms.Form):
    """One choice for each of the file's columns."""

    def __init__(self, upload: Upload, data: Any = None) -> None:
        super().__init__(data)
        self.upload, self.profile = upload, profile_of(upload)
        self.shape = Shape.of(self.profile.kind)
        stated, by_synonym, _unsure = find_columns(upload.headers, self.profile, self.shape)
        found = stated | by_synonym
        # Whoever has mapped the columns has already turned down any guess.
        guessed = suggest_columns(upload.headers, found, self.profile, self.shape)
        self.guessed = {} if self.profile.columns else guessed
        keys = set(map(header_key, upload.headers))
        self.absent = [h for each in stated.values() for h in each if header_key(h) not in keys]
        self.found = found | self.guessed
        self.headers = {
            f"column_{at}": (at, h) for at, h in enumerate(upload.headers) if header_key(h)
        }
        for key, (_at, header) in self.headers.items():
            initial = AND.join(_filled_by(header, self.found))
            choices = self._choices(header, initial)
            self.fields[key] = choice(header, choices, _("Not read"), initial=initial)

    def rows(self) -> Iterator[Row]:
        for key, (at, header) in self.headers.items():
            is_guess = not self.is_bound and bool(_filled_by(header, self.guessed))
            yield Row(header, examples(self.upload, at), self[key], is_guess)

    def clean(self) -> None:
        columns = self._chosen()
        for name in self.shape.required:
            if name not in columns:
                self.add_error(None, _("Choose the column to read as “%s”.") % label_of(name))
        for name, headers in columns.items():
            if len(headers) > max(MOST_HEADERS.get(name, 1), len(self.found.get(name, ()))):
                message = _("Too many columns are read as “%(name)s”: %(headers)s.")
                self.add_error(
                    None, message % {"name": label_of(name), "headers": ", ".join(headers)}
                )
        if not self.errors:
            try:
                match_headers(self.upload.headers, self._as_profile(), self.shape)
            except Refused as refusal:
                self.add_error(None, str(refusal))

    def save(self) -> None:
        if (profile := self._as_profile()) != self.profile:
            change_upload(self.upload, profile, statuses={})

    def _choices(self, header: str, initial: str) -> list[Any]:
        personal = [
            n for n in self.shape.names if n in (*PATIENT_DETAILS, "patient_id", "full_name")
        ]
        groups = {
            _("The record"): [name for name in self.shape.names if name not in personal],
            _("The patient"): personal,
        }
        if "record_number" in personal:
            personal.insert(1, f"patient_id{AND}record_number")
        if (
            initial
            and not initial.startswith(EXTRA_PREFIX)
            and not any(initial in g for g in groups.values())
        ):
            groups[_("The record")].insert(0, initial)
        choices = [
            (title, [(name, label_of(name.replace(AND, _(" and ")))) for name in names])
            for title, names in groups.items()
        ]
        if "status" in self.shape.names:
            extra = initial if initial.startswith(EXTRA_PREFIX) else _extra_name(header)
            choices.append((_("Other"), [(extra, _("A model input, known before the visit"))]))
        return choices

    def _chosen(self) -> Columns:
        positions: dict[str, list[int]] = {}
        for key, (at, _header) in self.headers.items():
            for name in filter(None, self.cleaned_data.get(key, "").split(AND)):
                positions.setdefault(name, []).append(at)
        columns = {}
        for name, some in positions.items():
            headers = [self.upload.headers[at] for at in sorted(some, key=self._is_time_of_day)]
            as_found = self.found.get(name, [])
            columns[name] = as_found if sorted(as_found) == sorted(headers) else headers
        return columns

    def _is_time_of_day(self, at: int) -> tuple[bool, bool]:
        looks_so = any(re.fullmatch(TIME_OF_DAY, text) for text in examples(self.upload, at))
        return looks_so, "date" not in self.upload.headers[at].lower()

    def _as_profile(self) -> Profile:
        columns = self._chosen()
        plain = Profile(kind=self.profile.kind)
        return self.profile.changed(
            columns={
                name: headers[0] if len(headers) == 1 else headers
                for name, headers in columns.items()
                if not name.startswith(EXTRA_PREFIX)
            },
            extras={
                name.removeprefix(EXTRA_PREFIX): headers[0]
                for name, headers in columns.items()
                if name.startswith(EXTRA_PREFIX)
            },
            ignored=[
                header
                for _at, header in self.headers.values()
                if not _filled_by(header, columns) and resemblance([header], plain, self.shape)
            ],
        )


def _filled_by(header: str, columns: Columns) -> list[str]:
    key = header_key(header)
    return sorted(name for name, headers in columns.items() if key in map(header_key, headers))


def _extra_name(header: str) -> str:
    name = slugify(header).replace("-", "_")
    return EXTRA_PREFIX + (name if name[:1].isalpha() else f"column_{name}")[:40]
