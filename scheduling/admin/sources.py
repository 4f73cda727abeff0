from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import TimeField
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.admin import StackedInline
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from scheduling import held_rows
from scheduling.admin.base import SystemWideAdmin, actor
from scheduling.folders.looking import CannotWatch, confined, files_in
from scheduling.imports.profiles import profile_names
from scheduling.models import FolderFile, Source, WatchedFolder

FILES_SHOWN = 15


class FolderForm(forms.ModelForm):
    profile = forms.ChoiceField(
        label=_("Import profile"),
        required=False,
        choices=lambda: [("", _("Standard columns")), *((name, name) for name in profile_names())],
        widget=UnfoldAdminSelectWidget,
    )

    def clean(self) -> None:
        if not (self.cleaned_data.get("is_on") and (name := self.cleaned_data.get("name"))):
            return
        try:
            # It may be that only the workers can see the root.
            if confined().is_dir():
                files_in(WatchedFolder(name=name))
        except CannotWatch as fault:
            self.add_error("name", str(fault))


class ClockWidget(forms.TimeInput, UnfoldAdminTextInputWidget):
    input_type = "time"


class FolderInline(StackedInline):
    model = WatchedFolder
    form = FolderForm
    can_delete = False
    fields = ["name", "pattern", "profile", "expected_from", "deadline", "is_on"]
    formfield_overrides = {TimeField: {"widget": ClockWidget(format="%H:%M")}}


@admin.register(Source)
class SourceAdmin(SystemWideAdmin):
    list_display = ["name", "timezone", "first_loaded_at", "watched_folder"]
    list_select_related = ["folder"]
    inlines = [FolderInline]
    change_form_after_template = "scheduling/folder_files.html"

    @admin.display(description=_("watched folder"))
    def watched_folder(self, source: Source) -> str | None:
        folder = getattr(source, "folder", None)
        return folder.name if folder and folder.is_on else None

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        files = FolderFile.objects.filter(folder__source=options.get("obj")).select_related("batch")
        context["files"] = files.order_by("-pk")[:FILES_SHOWN]
        return super().render_change_form(request, context, **options)

    def save_model(self, request: HttpRequest, obj: Source, form: Any, change: bool) -> None:
        unmapped = held_rows.unmapped_values(Source.objects.get(pk=obj.pk)) if change else set()
        super().save_model(request, obj, form, change)
        if count := held_rows.replay_newly_mapped(obj, unmapped, by=actor(request)):
            self.message_user(request, _("Held rows to replay: %d.") % count)
