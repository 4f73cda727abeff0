from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.utils.translation import gettext_lazy as _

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
    works_at = forms.ModelMultipleChoiceField(
        Clinic.objects.all(),
        label=_("Clinics"),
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
            self.initial["works_at"] = list(self.instance.clinics.all())

    def clean_username(self) -> str:
        username: str = User.normalize_username(self.cleaned_data["username"])
        if User.objects.filter(username__iexact=username).exists():
            raise forms.ValidationError(_("Someone has, or had, this username."))
        return username

    def clean_works_at(self) -> Any:
        clinics = self.cleaned_data["works_at"]
        roles = {role.name for role in self.cleaned_data.get("roles", ())}
        if roles and ADMINISTRATOR not in roles and not clinics:
            raise forms.ValidationError(_("Without a clinic they would see nothing."))
        return clinics
