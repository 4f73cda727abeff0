from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldBooleanWidget

from accounts.staff import has_every_clinic
from interventions.roles import ADMINISTRATOR, DUTIES
from scheduling.admin.widgets import TickBoxes
from scheduling.models import Clinic


class RolesField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, role: Any) -> str:
        return f"{role}: {DUTIES[role.name]}"


class StaffForm(forms.ModelForm):
    roles = RolesField(
        Group.objects.filter(name__in=DUTIES).order_by("pk"), label=_("Roles"), widget=TickBoxes
    )
    every_clinic = forms.BooleanField(
        label=_("Every clinic"),
        required=False,
        widget=UnfoldBooleanWidget,
        help_text=_("Later ones too. An analyst needs this to see the model's evidence."),
    )
    works_at = forms.ModelMultipleChoiceField(
        Clinic.objects.all(),
        label=_("Or these clinics"),
        required=False,
        widget=TickBoxes,
        help_text=_("A caller on a central team needs all of its clinics."),
    )

    class Meta:
        model = User
        fields = ["first_name", "last_name", "username", "email"]
        labels = {"email": _("E-mail address")}
        help_texts = {
            "username": _("Their name in the audit log, so it can't be changed later."),
            "email": _("For password links, and for alerts to administrators."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["roles"] = list(self.instance.groups.all())
            self.initial["every_clinic"] = has_every_clinic(self.instance)
            self.initial["works_at"] = list(self.instance.clinics.all())

    def clean_username(self) -> str:
        username: str = User.normalize_username(self.cleaned_data["username"])
        if User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError(_("Someone has, or had, this username."))
        return username

    def clean_works_at(self) -> Any:
        clinics = self.cleaned_data["works_at"]
        roles = {role.name for role in self.cleaned_data.get("roles", ())}
        sees_all = ADMINISTRATOR in roles or self.cleaned_data.get("every_clinic")
        if roles and not (sees_all or clinics):
            raise forms.ValidationError(_("Without a clinic they would see nothing."))
        return clinics
