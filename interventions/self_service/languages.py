"""The language of a patient's page."""

from functools import cache
from pathlib import Path

from django.conf import settings
from django.utils.translation import get_language_info, to_language

from scheduling.models import Patient


@cache
def translated() -> list[str]:
    folders = [Path(__file__).parent / "locale", *map(Path, settings.LOCALE_PATHS)]
    found = (each for folder in folders for each in folder.glob("*/LC_MESSAGES/django.mo"))
    return sorted({to_language(each.parent.parent.name) for each in found})


def language_of(patient: Patient) -> str:
    """Theirs if it has a translation, and otherwise the usual one."""
    spoken = {each.casefold() for each in patient.records().values_list("language", flat=True)}
    spoken |= {each.replace("_", "-").partition("-")[0] for each in spoken}
    for code in translated():
        about = get_language_info(code)
        if spoken & {code, about["name"].casefold(), about["name_local"].casefold()}:
            return code
    return settings.LANGUAGE_CODE
