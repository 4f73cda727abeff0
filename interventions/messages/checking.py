"""What an editor is told about a wording: its faults, and how it would read."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from interventions.messages.kinds import kind_named, when
from interventions.messages.languages import locale_for
from interventions.messages.segments import Size, measure
from interventions.messages.wording import Words, compose
from interventions.models import ClinicRules, MessageTemplate
from interventions.models.channels import Medium
from interventions.scripts import BLANK, refuse_other_blanks
from interventions.self_service.links import PREFIX, SECRET_LENGTH
from scheduling.models import Appointment, Clinic

CARRIERS_WORDS = re.compile(r"\b(CANCEL|YES)\b")
NEUTRAL = ("neutral_text", "cost_line", "reply_line", "subject", "unsubscribe_line")


@dataclass(frozen=True)
class Sample:
    title: str
    words: Words
    # Of a text.
    size: Size | None


def blanks_by_field(kind: str) -> dict[str, list[str]]:
    usual, telling = list(kind_named(kind).examples), kind_named(kind).telling_blanks
    neutral = [name for name in usual if name not in telling]
    return {
        "text": [*usual, "link"],
        "neutral_text": [*neutral, "link"],
        "cost_line": ["cost"],
        "reply_line": ["phone"],
        "subject": neutral,
        "unsubscribe_line": ["unsubscribe"],
    }


def faults_in(kind: str, wording: Mapping[str, str]) -> Iterator[tuple[str, ValidationError]]:
    """Each with the name of its field."""
    names = _sensitive_names()
    for field, allowed in blanks_by_field(kind).items():
        try:
            if text := wording.get(field):
                refuse_other_blanks(text, allowed)
                _check(field, text, names)
        except ValidationError as fault:
            yield field, fault


def samples(template: MessageTemplate) -> list[Sample]:
    cost = ClinicRules.objects.exclude(missed_visit_cost="").first()
    blanks = {
        **kind_named(template.kind).examples,
        **_example_time(template.language),
        "link": f"{settings.PUBLIC_URL}/{PREFIX}{'x' * SECRET_LENGTH}",
        "unsubscribe": f"{settings.PUBLIC_URL}/unsubscribe/…",
        "cost": cost.missed_visit_cost if cost else "",
    }
    return [
        Sample(title, words, measure(words.text) if medium == Medium.SMS else None)
        for title, medium, is_neutral in [
            (_("Text"), Medium.SMS, False),
            (_("Text, for a sensitive clinic"), Medium.SMS, True),
            (_("E-mail"), Medium.EMAIL, False),
        ]
        for words in [compose(template, blanks, medium, is_neutral=is_neutral)]
    ]


def _check(field: str, text: str, sensitive_names: list[str]) -> None:
    words = BLANK.sub(" ", text)
    if "{" in words or "}" in words:
        raise ValidationError(_("A bracket is not closed, or not opened."))
    if field == "unsubscribe_line" and "{unsubscribe}" not in text:
        raise ValidationError(_("Every e-mail must have {unsubscribe}."))
    if found := CARRIERS_WORDS.search(words):
        raise ValidationError(_("Carriers act on a reply of %s. Ask for 1 or 2.") % found[0])
    for name in sensitive_names if field in NEUTRAL else ():
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words, re.IGNORECASE):
            raise ValidationError(_("Sensitive clinics use this. Leave out “%s”.") % name)


def _sensitive_names() -> list[str]:
    clinics = Clinic.objects.exclude(rules__is_sensitive=False).select_related("specialty")
    # A clinic that is known only by a code, such as 1 or A, would match ordinary words.
    return [name for clinic in clinics for name in clinic.names() if len(name) > 2]


def _example_time(language: str) -> dict[str, str]:
    clinic = Clinic.objects.first() or Clinic()
    start = datetime(timezone.now().year, 11, 19, 14, 30, tzinfo=ZoneInfo(clinic.timezone))
    with translation.override(locale_for(language, clinic.country)):
        return when([Appointment(clinic=clinic, day=start.date(), start=start)])
