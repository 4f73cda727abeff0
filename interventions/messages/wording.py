"""Chooses a message's template, and fills it in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from interventions.messages.kinds import kind_named
from interventions.messages.languages import in_order_of_liking, language_code
from interventions.models import MessageTemplate
from interventions.models.channels import Medium
from interventions.scripts import BLANK

STANDARD_LINES = {
    "reply_line": _("Reply STOP to opt out."),
    "unsubscribe_line": _("To stop these e-mails: {unsubscribe}"),
}
LONGEST_VALUE = 200
SPACED_BLANK = re.compile(rf"( ?){BLANK.pattern}(?=(\.?))")
# Line breaks and other controls, and the marks that reverse the text after them.
UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True)
class Words:
    subject: str
    text: str


class Templates:
    """All that there are, read once."""

    def __init__(self) -> None:
        saved = list(MessageTemplate.objects.all())
        self._by_language = {
            (each.kind, language_code(name)): each
            for each in saved
            for name in each.also_called.split(",")
        } | {(each.kind, each.language): each for each in saved}

    def best(self, kind: str, language: str) -> MessageTemplate:
        found = (self._by_language.get((kind, code)) for code in in_order_of_liking(language))
        return next(filter(None, found), None) or standard_template(kind)


def standard_template(kind: str) -> MessageTemplate:
    wording = {**STANDARD_LINES, **kind_named(kind).wording}
    return MessageTemplate(kind=kind, language="en", **{k: str(v) for k, v in wording.items()})


def compose(
    template: MessageTemplate, blanks: Mapping[str, str], medium: str, *, is_neutral: bool
) -> Words:
    telling = kind_named(template.kind).telling_blanks
    neutral = {name: value for name, value in blanks.items() if name not in telling}
    is_text = medium == Medium.SMS
    lines = [
        template.neutral_text if is_neutral else template.text,
        template.cost_line if blanks.get("cost") else "",
        template.reply_line if is_text else template.unsubscribe_line,
    ]
    text = ("\n" if is_text else "\n\n").join(filter(None, lines))
    return Words(
        subject="" if is_text else _one_line(_fill(template.subject, neutral)),
        text=_fill(text, neutral if is_neutral else blanks),
    )


def _fill(wording: str, blanks: Mapping[str, str]) -> str:
    """In one pass, so that a value is never read as wording. An empty one takes its space along."""

    def filled(found: re.Match) -> str:
        value = _one_line(blanks.get(found[2], ""))
        # So that “2 p.m.” can end a sentence.
        return found[1] + value.removesuffix(found[3]) if value else ""

    return SPACED_BLANK.sub(filled, wording)


def _one_line(text: str) -> str:
    return UNPRINTABLE.sub(" ", text).strip()[:LONGEST_VALUE]
