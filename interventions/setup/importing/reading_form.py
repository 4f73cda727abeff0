from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextInputWidget, UnfoldBooleanWidget

from interventions.setup.importing.fields import choice
from scheduling.imports.previews import date_order_shown
from scheduling.imports.profiles import check_profile_name
from scheduling.imports.uploads import change_upload, profile_of
from scheduling.models import Clinic, ImportProfile, Source, Upload
from scheduling.places import country_choices, zone_choices

SETTINGS = ("date_order", "clock_change", "timezone", "country")


class ReadingForm(forms.Form):
    """What the file can't say for itself."""

    def __init__(self, upload: Upload, data: Any = None) -> None:
        self.upload, self.profile, source = upload, profile_of(upload), upload.source
        initial = {name: getattr(self.profile, name) for name in SETTINGS}
        super().__init__(data, initial=initial | {"is_history": upload.is_history})
        self.fields["date_order"] = choice(
            _("Dates like 03/09/2027"),
            Source.DateOrder.choices,
            source.get_date_order_display() or _("Work it out from the file"),
        )
        self.fields["clock_change"] = choice(
            _("Times that a clock change skips or repeats"),
            Source.ClockChange.choices,
            source.get_clock_change_display() or _("Reject those rows"),
        )
        self.fields["timezone"] = choice(
            _("Times with no offset are in"), zone_choices(), _("Each clinic's own time zone")
        )
        self.fields["country"] = choice(
            _("Country of new clinics"),
            country_choices(),
            _("Set it later"),
            help_text=_("Decides public holidays and how local phone numbers are read."),
        )
        if not (self.profile.date_order or source.date_order):
            self.initial["date_order"] = date_order_shown(upload)
        if not self.profile.country and (clinic := Clinic.objects.order_by("pk").first()):
            self.initial["country"] = clinic.country
        # A source's first load is history in any case.
        if source.first_loaded_at:
            self.fields["is_history"] = forms.BooleanField(
                label=_("This file is history"),
                required=False,
                widget=UnfoldBooleanWidget,
                help_text=_("Tick it for more of the past, so that the model can learn from it."),
            )

    def save(self) -> None:
        given = self.cleaned_data
        profile = self.profile.changed(**{name: given[name] or None for name in SETTINGS})
        change_upload(self.upload, profile, is_history=given.get("is_history", False))


class ProfileNameForm(forms.Form):
    use_required_attribute = False
    name = forms.SlugField(
        label=_("Save the mapping as a profile"),
        required=False,
        max_length=100,
        widget=UnfoldAdminTextInputWidget,
        help_text=_(
            "Optional. A name such as nightly-export, for the next file and for --profile. "
            "Whatever already uses a profile follows your changes to it."
        ),
    )

    def __init__(self, upload: Upload, data: Any = None) -> None:
        super().__init__(data, initial={"name": upload.profile_name})
        self.fields["name"].required = "save" in (data or ())

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        check_profile_name(name)
        if name != self.initial["name"] and ImportProfile.objects.filter(name=name).exists():
            raise forms.ValidationError(_("Another profile has this name."))
        return name
