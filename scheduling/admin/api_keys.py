from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from scheduling.admin.base import SystemWideAdmin, actor, admin_page
from scheduling.api_keys import issue_key, revoke_keys
from scheduling.models import ApiKey


class ApiKeyForm(forms.ModelForm):
    def clean(self) -> None:
        # This is also what stops a reload of the page from making a second key.
        given = {name: self.cleaned_data.get(name) for name in ("source", "name")}
        if ApiKey.objects.filter(revoked_at=None, **given).exists():
            raise forms.ValidationError(_("This source already has a key with that name."))


@admin.register(ApiKey)
class ApiKeyAdmin(SystemWideAdmin):
    form = ApiKeyForm
    list_display = ["name", "source", "prefix", "created_at", "created_by", "revoked_at"]
    list_display_links = None
    actions = ["revoke"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None and bool(super().has_change_permission(request))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        key, obj.token = issue_key(obj.source, obj.name, by=actor(request))
        obj.pk, obj.prefix = key.pk, key.prefix

    def response_add(self, request: HttpRequest, obj: Any, *args: Any, **kw: Any) -> HttpResponse:
        # A page rather than a message, which would keep the token in the session.
        return admin_page(request, "scheduling/new_key.html", str(_("New API key")), key=obj)

    @admin.action(description=_("Revoke the selected keys"), permissions=["change"])
    @transaction.atomic
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in keys.filter(revoked_at=None):
            self.log_change(request, key, f"API key revoked: {key}")
        self.message_user(request, _("Keys revoked: %d.") % revoke_keys(keys, by=actor(request)))
