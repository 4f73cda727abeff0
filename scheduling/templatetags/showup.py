from datetime import datetime, timedelta
from typing import Any

import phonenumbers
from django import template
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from scheduling.models import Source

register = template.Library()


@register.simple_tag
def data_is_simulated() -> bool:
    return Source.objects.filter(is_simulated=True).exists()


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}" if isinstance(share, int | float) else ""


@register.filter
def ago(moment: datetime | None) -> str:
    """In one unit, where `naturaltime` would say “5 days, 22 hours ago”."""
    if not moment:
        return ""
    if timezone.now() - moment < timedelta(minutes=1):
        return _("just now")
    return _("%s ago") % timesince(moment, depth=1)


@register.filter
def phone_link(number: str, country: str) -> str:
    """A tel: address, or nothing if the text is not a number that could be dialled."""
    try:
        parsed = phonenumbers.parse(number, country or None)
    except phonenumbers.NumberParseException:
        return ""
    if not phonenumbers.is_possible_number(parsed):
        return ""
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.RFC3966)


@register.filter
def known_as(user: Any) -> str:
    return str(user.get_full_name() or user.get_username()) if user else ""
