from typing import Any

from django.conf.locale import LANG_INFO
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from interventions.messages.checking import blanks_by_field, samples
from interventions.messages.forms import TemplateForm
from interventions.messages.kinds import KINDS, kind_choices
from interventions.messages.wording import standard_template
from interventions.models import MessageTemplate
from scheduling.admin.base import SystemWideAdmin


@admin.register(MessageTemplate)
class TemplateAdmin(SystemWideAdmin):
    form = TemplateForm
    fieldsets = [
        (None, {"fields": ["kind", "language", "also_called", "text", "neutral_text"]}),
        (_("Other lines"), {"fields": ["cost_line", "reply_line", "subject", "unsubscribe_line"]}),
    ]
    list_display = ["kind", "in_language", "begins"]
    sortable_by = ()
    list_before_template = "interventions/messages/wordings_intro.html"
    add_label = _("Add wording")
    change_form_template = "interventions/messages/wording.html"
    when_empty = _("The standard English is in use. Reword it, or add another language.")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {}

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return model_to_dict(standard_template(_known(request.GET.get("kind"))))

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        kind = _known(context["adminform"].form["kind"].value())
        context |= {"kind": kind, "kinds": kind_choices(), "blanks": blanks_by_field(kind)["text"]}
        return super().render_change_form(request, context, **options)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.preview))
        name = "interventions_messagetemplate_preview"
        return [path("preview/", view, name=name), *super().get_urls()]

    def preview(self, request: HttpRequest) -> HttpResponse:
        """Takes the form as it stands, and saves nothing."""
        if not self.has_change_permission(request):
            raise PermissionDenied
        form = self.get_form(request)(request.POST)
        wording = ["kind", *blanks_by_field(_known(request.POST.get("kind")))]
        faults = [form[name] for name in wording if name in form.errors]
        context = {"faults": faults, "samples": [] if faults else samples(form.instance)}
        return render(request, "interventions/messages/samples.html", context)

    @admin.display(description=_("language"), ordering="language")
    def in_language(self, template: MessageTemplate) -> str:
        return str(LANG_INFO.get(template.language, {}).get("name", template.language.title()))

    @admin.display(description=_("wording"))
    def begins(self, template: MessageTemplate) -> str:
        return Truncator(template.text).chars(100)


def _known(kind: str | None) -> str:
    return kind if kind in KINDS else next(iter(KINDS))
