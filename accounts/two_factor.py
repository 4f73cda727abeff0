"""An authenticator app as the second factor, with recovery codes for a lost phone."""

from base64 import b32encode

import django_otp
import segno
from django.contrib.auth.models import User
from django.db import transaction
from django_otp.models import Device
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

RECOVERY_CODES = 8


def is_on(user: User) -> bool:
    return bool(TOTPDevice.objects.devices_for_user(user, confirmed=True).exists())


def recovery_codes_left(user: User) -> int:
    return int(StaticToken.objects.filter(device__user=user).count())


@transaction.atomic
def begin(user: User) -> TOTPDevice:
    """It counts for nothing until it is confirmed."""
    TOTPDevice.objects.devices_for_user(user, confirmed=False).delete()
    return TOTPDevice.objects.create(user=user, name="App", confirmed=False)


def qr_code(device: TOTPDevice) -> str:
    return segno.make(device.config_url).svg_data_uri(scale=4, light="#fff")


def key_to_type(device: TOTPDevice) -> str:
    key = b32encode(device.bin_key).decode()
    return " ".join(key[start : start + 4] for start in range(0, len(key), 4))


@transaction.atomic
def confirm(device: TOTPDevice) -> list[str]:
    """Replaces any earlier app and recovery codes. Returns the new codes."""
    TOTPDevice.objects.devices_for_user(device.user).exclude(pk=device.pk).delete()
    StaticDevice.objects.devices_for_user(device.user).delete()
    device.confirmed = True
    device.save(update_fields=["confirmed"])
    codes = [StaticToken.random_token() for _ in range(RECOVERY_CODES)]
    recovery = StaticDevice.objects.create(user=device.user, name="Recovery codes")
    StaticToken.objects.bulk_create(StaticToken(device=recovery, token=code) for code in codes)
    return codes


def device_for(user: User, code: str) -> Device | None:
    """The app's codes have six digits, and recovery codes eight characters."""
    kind = TOTPDevice if len(code) == 6 else StaticDevice
    return kind.objects.devices_for_user(user, confirmed=True).first()


def accepts(device: Device, code: str) -> bool:
    """A code works once, and each wrong one doubles the wait before the next."""
    return bool(django_otp.verify_token(device.user, device.persistent_id, code))


def forget(user: User) -> None:
    for kind in (TOTPDevice, StaticDevice):
        kind.objects.devices_for_user(user).delete()
