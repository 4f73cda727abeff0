"""Time zones and countries, as callables so that their lists stay out of migrations."""

from functools import cache
from zoneinfo import available_timezones

from django.utils import timezone
from holidays.registry import COUNTRIES


@cache
def zone_choices() -> list[tuple[str, str]]:
    return [(zone, zone) for zone in sorted(available_timezones() - {"localtime", "Factory"})]


def country_choices() -> list[tuple[str, str]]:
    return [(entry[1], name.replace("_", " ").title()) for name, entry in COUNTRIES.items()]


def default_zone() -> str:
    return timezone.get_default_timezone_name()


def check_zone(name: str) -> str:
    if (name, name) not in zone_choices():
        raise ValueError(f"“{name}” is not a time zone. Use a name like Europe/London")
    return name
