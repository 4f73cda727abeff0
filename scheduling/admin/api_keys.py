from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminRadioSelectWidget

from scheduling.admin.base import SystemWideAdmin, actor, admin_page
from scheduling.admin.widgets import NumberOf, TickBoxes
from scheduling.api_keys import USUAL_OVERLAP, CannotRotate, issue_key, revoke_keys, rotate_key
from scheduling.models import ApiKey
from scheduling.models.api_keys import Scope, usual_scopes

KEYS = "admin:scheduling_apikey_changelist"
LIMITS = ["scopes", "expires_at", "requests_a_minute"]


class ApiKeyForm(forms.ModelForm):
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"), choices=Scope, initial=usual_scopes, widget=TickBoxes
    )

    class Meta:
        widgets = {"clinics": TickBoxes, "requests_a_minute": NumberOf(_("requests a minute"))}
        help_texts = {"expires_at": _("Blank for never. An alert is raised 30 days before.")}

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("every_clinic"):
            given["clinics"] = []
        elif "clinics" in given and not given["clinics"]:
            self.add_error("clinics", _("Choose at least one, or allow every clinic."))
        # This is also what stops a reload of the page from making a second key.
        namesakes = ApiKey.objects.live().filter(source=given.get("source"), name=given.get("name"))
        if not self.instance.pk and namesakes.exists():
            raise forms.ValidationError(_("This source already has a key with that name."))


class RotationForm(forms.Form):
    overlap_days = forms.TypedChoiceField(
        label=_("The old key stops working"),
        choices=[(0, _("Now")), (1, _("In a day")), (7, _("In a week")), (30, _("In 30 days"))],
        initial=USUAL_OVERLAP.days,
        coerce=int,
        widget=UnfoldAdminRadioSelectWidget,
    )


@admin.register(ApiKey)
class ApiKeyAdmin(SystemWideAdmin):
    form = ApiKeyForm
    fields = ["source", "name", "scopes", "every_clinic", "clinics", *LIMITS[1:]]
    conditional_fields = {"clinics": "every_clinic == false"}
    list_display = ["name", "source", "prefix", "access", "state", "used", "expires", "rotation"]
    actions = ["revoke"]

    class Media:
        css = {"all": ["showup/setup.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiKey]:
        keys: QuerySet[ApiKey] = super().get_queryset(request)
        return keys.select_related("source", "replacement").prefetch_related("clinics")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["source", "name"] if obj else []

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.revoked_at) and super().has_change_permission(request, obj)

    def get_urls(self) -> list[URLPattern]:
        rotate = self.admin_site.admin_view(self.rotate)
        ours = path("<int:pk>/rotate/", rotate, name="scheduling_apikey_rotate")
        return [ours, *super().get_urls()]

    @admin.display(description=_("access"))
    def access(self, key: ApiKey) -> str:
        scopes = [scope.label for scope in Scope if scope in key.scopes]
        return render_to_string("scheduling/key_access.html", {"key": key, "scopes": scopes})

    @admin.display(description=_("last used"), ordering="last_used_at")
    def used(self, key: ApiKey) -> Any:
        return naturaltime(key.last_used_at) if key.last_used_at else _("Never")

    @admin.display(description=_("expires"), ordering="expires_at")
    def expires(self, key: ApiKey) -> Any:
        if key.revoked_at:
            return None
        return timezone.localdate(key.expires_at) if key.expires_at else _("Never")

    @admin.display(description=_("replace"))
    def rotation(self, key: ApiKey) -> str:
        return render_to_string("scheduling/key_rotation_link.html", {"key": key})

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            # Not the whole row, which a request or a revocation may just have changed.
            obj.save(update_fields=[*LIMITS, "every_clinic"])
            return
        key, obj.token = issue_key(
            obj.source,
            obj.name,
            by=actor(request),
            clinics=form.cleaned_data["clinics"] or None,
            **{name: getattr(obj, name) for name in LIMITS},
        )
        obj.pk = key.pk

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> None:
        """`issue_key` has logged it."""

    def response_add(self, request: HttpRequest, obj: Any, *args: Any, **kw: Any) -> HttpResponse:
        return _show_once(request, obj, obj.token)

    def rotate(self, request: HttpRequest, pk: int) -> HttpResponse:
        key, form = self.viewable_or_404(request, str(pk)), RotationForm(request.POST or None)
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            raise PermissionDenied
        if not form.is_valid():
            title = str(_("Rotate an API key"))
            return admin_page(request, "scheduling/rotate_key.html", title, key=key, form=form)
        overlap = timedelta(days=form.cleaned_data["overlap_days"])
        try:
            return _show_once(request, *rotate_key(key, overlap, by=actor(request)))
        except CannotRotate as refusal:
            messages.warning(request, str(refusal))
            return redirect(KEYS)

    @admin.action(description=_("Revoke the selected keys"), permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, _("Keys revoked: %d.") % revoke_keys(keys, by=actor(request)))


def _show_once(request: HttpRequest, key: ApiKey, token: str) -> HttpResponse:
    # A page rather than a message, which would keep the token in the session.
    title = str(_("New API key"))
    return admin_page(request, "scheduling/new_key.html", title, key=key, token=token)
