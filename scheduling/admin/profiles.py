from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminTextareaWidget

from scheduling.admin.base import SystemWideAdmin
from scheduling.downloads import attachment
from scheduling.imports.profiles import check_profile_name, parse_profile
from scheduling.ingest import Refused
from scheduling.models import ImportProfile


class ImportProfileForm(forms.ModelForm):
    text = forms.CharField(
        label=_("Mapping"),
        help_text=_("TOML, as in a profile file. The import wizard writes it for you."),
        widget=UnfoldAdminTextareaWidget({"rows": 24, "class": "font-mono", "spellcheck": "false"}),
    )

    def clean_name(self) -> str:
        check_profile_name(self.cleaned_data["name"])
        return str(self.cleaned_data["name"])

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"].replace("\r\n", "\n") + "\n"
        try:
            parse_profile(text, self.cleaned_data.get("name", self.instance.name))
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None
        return text


@admin.register(ImportProfile)
class ImportProfileAdmin(SystemWideAdmin):
    form = ImportProfileForm
    list_display = ["name", "updated_at", "file"]
    fields = ["name", "text"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Scheduled commands find a profile by its name.
        return ["name"] if obj else []

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.download)
        route = path("<int:object_id>/toml/", view, name="scheduling_importprofile_toml")
        return [route, *super().get_urls()]

    def download(self, request: HttpRequest, object_id: str) -> HttpResponse:
        profile = self.viewable_or_404(request, object_id)
        return attachment(profile.text, f"{profile.name}.toml")

    @admin.display(description=_("file"))
    def file(self, profile: ImportProfile) -> str:
        url = reverse("admin:scheduling_importprofile_toml", args=[profile.pk])
        return format_html('<a class="su-link" href="{}">{}.toml</a>', url, profile.name)
