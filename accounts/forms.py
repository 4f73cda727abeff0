"""The forms that staff fill in about their own login."""

from math import ceil
from typing import Any

from django import forms
from django.contrib import auth
from django.contrib.auth import forms as django_forms
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_otp.models import Device
from unfold.forms import AuthenticationForm
from unfold.widgets import INPUT_CLASSES

from accounts import staff, two_factor

WRONG_LOGIN = _("That username and password don't match. Capital letters count in both.")


class Themed:
    fields: dict[str, forms.Field]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs["class"] = " ".join(INPUT_CLASSES)


class LoginForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": WRONG_LOGIN}


class ForgottenForm(Themed, forms.Form):
    email = forms.EmailField(label=_("E-mail address"))


class ChoosePasswordForm(Themed, django_forms.SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        first, again = self.fields["new_password1"], self.fields["new_password2"]
        first.help_text = _("At least 12 characters. Three unrelated words make a good one.")
        again.label, again.help_text = _("New password again"), ""

    def save(self, commit: bool = True) -> Any:
        staff.choose_password(self.user, self.cleaned_data["new_password1"])
        return self.user


class PasswordCheck(Themed, forms.Form):
    """For whoever sits down at a colleague's desk. Wrong answers count towards a lockout."""

    password = forms.CharField(
        label=_("Your current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, *args: Any, request: HttpRequest, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.request = request

    def clean_password(self) -> None:
        username, password = self.request.user.get_username(), self.cleaned_data["password"]
        if not auth.authenticate(self.request, username=username, password=password):
            raise forms.ValidationError(_("That is not your password."))


class ChangePasswordForm(PasswordCheck, ChoosePasswordForm):
    field_order = ["password"]


class CodeForm(Themed, forms.Form):
    code = forms.CharField(
        label=_("Code"),
        max_length=20,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )

    def __init__(self, *args: Any, user: User, device: Device | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user, self.device = user, device

    def clean_code(self) -> None:
        code = "".join(self.cleaned_data["code"].lower().split())
        self.device = self.device or two_factor.device_for(self.user, code)
        if self.device and (why_not := self.device.verify_is_allowed()[1]):
            seconds = ceil((why_not["locked_until"] - timezone.now()).total_seconds())
            raise forms.ValidationError(_("Too many wrong codes. Wait %d s.") % seconds)
        if not (self.device and two_factor.accepts(self.device, code)):
            raise forms.ValidationError(_("That code is wrong, or has been used."))


class NewPhoneForm(PasswordCheck, CodeForm):
    pass
