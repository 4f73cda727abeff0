"""The language of a patient's page."""

from functools import cache
from pathlib import Path

from django.conf import settings
from django.utils.translation import to_language

from interventions.messages.languages import in_order_of_liking
from scheduling.models import Patient


@cache
def translated() -> list[str]:
    folders = [Path(__file__).parent / "locale", *map(Path, settings.LOCALE_PATHS)]
    found = (each for folder in folders for each in folder.glob("*/LC_MESSAGES/django.mo"))
    return sorted({to_language(each.parent.parent.name) for each in found})


def language_of(patient: Patient) -> str:
    """Theirs if it has a translation, and otherwise the usual one."""
    spoken = (
        patient.records().exclude(language="").order_by("pk").values_list("language", flat=True)
    )
    liked = (code for written in spoken for code in in_order_of_liking(written))
    return next((code for code in liked if code in translated()), settings.LANGUAGE_CODE)
