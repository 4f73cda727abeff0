from typing import Any

import django_otp
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django_otp.models import Device
from django_otp.plugins.otp_static.models import StaticDevice
from django_otp.plugins.otp_totp.models import TOTPDevice

from accounts import staff, two_factor
from accounts.forms import CodeForm, NewPhoneForm, PasswordCheck
from accounts.views.leaving import next_page
from scheduling import audit
from scheduling.admin.base import actor, admin_page
from scheduling.audit import Action

SETTING_UP = "device_being_set_up"


def enter_code(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    if user.is_verified() or not two_factor.is_on(user):
        return redirect(next_page(request))
    form = CodeForm(request.POST or None, user=user)
    if form.is_valid():
        _verify(request, form.device)
        if is_recovery := isinstance(form.device, StaticDevice):
            left = two_factor.recovery_codes_left(user)
            warning = _("Recovery codes left: %d. For more, choose Two-factor under your name.")
            messages.warning(request, warning % left)
        accepted = "Recovery code accepted" if is_recovery else "Two-factor code accepted"
        audit.record(Action.LOGGED_IN, accepted, by=actor(request))
        return redirect(next_page(request))
    if form.errors:
        audit.record(Action.LOGIN_FAILED, "Two-factor code not accepted", by=actor(request))
    return admin_page(request, "accounts/enter_code.html", _("Enter your code"), form=form)


def set_up(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    # Tied to the session, so that a key which was shown to someone else is never reused.
    unconfirmed = TOTPDevice.objects.devices_for_user(user, confirmed=False)
    device = unconfirmed.filter(pk=request.session.get(SETTING_UP)).first()
    device = device or two_factor.begin(user)
    request.session[SETTING_UP] = device.pk
    if two_factor.is_on(user):
        form: CodeForm = NewPhoneForm(
            request.POST or None, user=user, device=device, request=request
        )
    else:
        form = CodeForm(request.POST or None, user=user, device=device)
    if form.is_valid():
        codes = two_factor.confirm(device)
        staff.log(user, "Two-factor set up", by=actor(request))
        _verify(request, device)
        page: dict[str, Any] = {"codes": codes, "next": next_page(request)}
        return admin_page(request, "accounts/recovery_codes.html", _("Two-factor is on"), **page)
    page = {"qr_code": two_factor.qr_code(device), "key": two_factor.key_to_type(device)}
    page["is_forced"] = settings.REQUIRE_TWO_FACTOR and not user.is_verified()
    return admin_page(request, "accounts/set_up.html", _("Set up two-factor"), form=form, **page)


def settings_page(request: HttpRequest) -> HttpResponse:
    user: Any = request.user
    may_turn_off = not settings.REQUIRE_TWO_FACTOR
    form = PasswordCheck(request.POST or None, request=request) if may_turn_off else None
    if form and form.is_valid():
        staff.reset_two_factor(user, by=actor(request))
        request.session.cycle_key()  # This one session goes on.
        return redirect("two_factor")
    page = {"is_on": two_factor.is_on(user), "codes_left": two_factor.recovery_codes_left(user)}
    return admin_page(request, "accounts/two_factor.html", _("Two-factor"), form=form, **page)


def _verify(request: HttpRequest, device: Device) -> None:
    request.session.cycle_key()
    django_otp.login(request, device)
