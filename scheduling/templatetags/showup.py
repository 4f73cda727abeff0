from typing import Any

import phonenumbers
from django import template

from scheduling.models import Source

register = template.Library()


@register.simple_tag
def data_is_simulated() -> bool:
    return Source.objects.filter(is_simulated=True).exists()


@register.filter
def percent(share: float | None, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}" if isinstance(share, int | float) else ""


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
