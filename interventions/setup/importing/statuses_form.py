from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from interventions.setup.importing.fields import choice
from scheduling.imports.previews import StatusValue, status_values
from scheduling.imports.uploads import change_upload, profile_of
from scheduling.models import Upload
from scheduling.status_maps import status_map_choices
from scheduling.statuses import meaning_choices, status_key

MOST_SHOWN = 100


class StatusesForm(forms.Form):
    """One choice for each status value. Only those that differ from the usual are saved."""

    def __init__(self, upload: Upload, data: Any = None) -> None:
        super().__init__(data)
        self.upload, self.profile = upload, profile_of(upload)
        values = status_values(upload)
        self.left_out = len(values[MOST_SHOWN:])
        self.values = {_field_name(value): value for value in values[:MOST_SHOWN]}
        self.fields["status_map"] = choice(
            _("Built-in status map"),
            status_map_choices(),
            upload.source.get_status_map_display() or _("None"),
            initial=self.profile.status_map,
        )
        stated = {status_key(text): meaning for text, meaning in self.profile.statuses.items()}
        labels = dict(meaning_choices())
        for name, value in self.values.items():
            others = [(each, label) for each, label in labels.items() if each != value.usual]
            usual = labels[value.usual] if value.usual else _("Hold these rows for now")
            initial = stated.get(status_key(value.text))
            self.fields[name] = choice(value.text, others, usual, initial=initial)

    def rows(self) -> Iterator[tuple[StatusValue, forms.BoundField]]:
        return ((value, self[name]) for name, value in self.values.items())

    def save(self) -> None:
        shown = {status_key(value.text) for value in self.values.values()}
        unseen = {k: v for k, v in self.profile.statuses.items() if status_key(k) not in shown}
        given = self.cleaned_data
        chosen = {value.text: given[name] for name, value in self.values.items() if given[name]}
        profile = self.profile.changed(
            statuses=unseen | chosen, status_map=given["status_map"] or None
        )
        change_upload(self.upload, profile)


def _field_name(value: StatusValue) -> str:
    """Not by place, which changes when a dry run finds more values."""
    return "status_" + blake2b(status_key(value.text).encode(), digest_size=6).hexdigest()
