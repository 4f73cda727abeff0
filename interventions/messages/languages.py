"""Matches a source's word for a language to a template's."""

from functools import cache

from django.conf import settings
from django.conf.locale import LANG_INFO


def language_code(written: str) -> str:
    """“Spanish”, “Español” and “ES” are all `es`. A language that Django lacks keeps its name."""
    plain = " ".join(written.casefold().replace("_", "-").split())
    return _codes_by_name().get(plain, plain)


def in_order_of_liking(written: str) -> list[str]:
    """Theirs, then theirs without its region, then the installation's."""
    codes = language_code(written), settings.LANGUAGE_CODE
    return [each for code in codes for each in (code, code.partition("-")[0]) if each]


def locale_for(code: str, country: str) -> str:
    """For dates and times, which one language writes differently from country to country."""
    if (regional := f"{code}-{country.lower()}") in LANG_INFO or regional == "en-us":
        return regional
    is_known = code in LANG_INFO or code.partition("-")[0] in LANG_INFO
    return code if is_known and code != "en" else settings.LANGUAGE_CODE


@cache
def _codes_by_name() -> dict[str, str]:
    names = ("name", "name_local")
    return {str(i[n]).casefold(): code for code, i in LANG_INFO.items() for n in names if n in i}
