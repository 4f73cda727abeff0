from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminFileFieldWidget

from interventions.setup.importing.fields import choice
from scheduling.imports import limits
from scheduling.imports.profiles import Profile, load_profile, profile_names
from scheduling.imports.uploads import add_upload
from scheduling.models import Batch, Clinic, ImportProfile, Source, Upload
from scheduling.models.sources import DEFAULT_SOURCE
from scheduling.places import zone_choices

TOO_LARGE = _("The file is over %d MB. Compress it as .csv.gz, or send it in parts.")


class FileForm(forms.Form):
    upload = forms.FileField(
        label=_("File"),
        max_length=255,
        widget=UnfoldAdminFileFieldWidget({"accept": ".csv,.tsv,.txt,.gz,.xlsx,.xlsm,.parquet"}),
        help_text=_("CSV, TSV, .csv.gz, Excel (.xlsx) or Parquet, up to %d MB.")
        % limits.LARGEST_UPLOAD_MB,
    )
    kind = choice(_("It holds"), Batch.Kind.choices)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A real file must not update made-up visits that happen to have the same ids.
        real = Source.objects.filter(is_simulated=False, is_test=False)
        self.sources = {source.name: source for source in real}
        if len(self.sources) > 1:
            self.fields["source"] = choice(
                _("Source"),
                [(name, name) for name in self.sources],
                _("Choose one"),
                required=True,
                help_text=_(
                    "The system that the file comes from. Its ids mean nothing in another."
                ),
            )
        elif not any(source.first_loaded_at for source in self.sources.values()):
            self.fields["timezone"] = choice(
                _("Time zone of new clinics"),
                zone_choices(),
                _("Choose one"),
                required=True,
                initial=Clinic.objects.order_by("pk").values_list("timezone", flat=True).first(),
                help_text=_("It can't be changed once a clinic has appointments."),
            )
        self.fields["profile"] = choice(
            _("Start from a profile"),
            [(name, name) for name in profile_names()],
            _("None: suggest a mapping"),
            help_text=_("One that was saved earlier, or a built-in one for your system."),
        )

    def clean_upload(self) -> UploadedFile:
        upload: UploadedFile = self.cleaned_data["upload"]
        if (upload.size or 0) > limits.LARGEST_UPLOAD_MB * 2**20:
            raise forms.ValidationError(TOO_LARGE % limits.LARGEST_UPLOAD_MB)
        return upload

    def save(self, by: str) -> Upload:
        """Raises `Refused`."""
        given = self.cleaned_data
        name = given.get("source") or next(iter(self.sources), DEFAULT_SOURCE)
        source = Source.objects.filter(name=name).first() or Source(name=name)
        source.timezone = given.get("timezone", source.timezone)
        profile = load_profile(given["profile"]) if given["profile"] else Profile()
        is_stored = ImportProfile.objects.filter(name=given["profile"]).exists()
        return add_upload(
            given["upload"].read(),
            given["upload"].name,
            profile.for_kind(given["kind"]),
            source=source,
            by=by,
            profile_name=given["profile"] if is_stored else "",
        )
