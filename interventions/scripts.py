"""What a caller says. Each clinic can reword it."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping

from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

BLANK = re.compile(r"\{([^{}]*)\}")
CALL_BLANKS = ("patient", "caller", "clinic", "when", "phone")
# Anyone may hear a voicemail, so it can't be made to say who, where or when.
VOICEMAIL_BLANKS = ("caller", "phone")

CALL_SCRIPT = _(
    "Hello, may I speak to {patient}? Could you confirm your date of birth for me?\n"
    "Thank you. This is {caller} from {clinic}. We are looking forward to seeing you on {when}. "
    "Does that time still work for you?\n"
    "Is there anything that could make it hard to come? We may be able to help, "
    "and it is easy to change the time."
)
VOICEMAIL_SCRIPT = _(
    "Hello, this is {caller}. Please ring me back on {phone} when you have a moment. "
    "It is nothing to worry about. Thank you."
)
# Words that can be part of a clinic's name without telling anything about it.
JOINING_WORDS = _("a an and at for in of on the to with")


def fill(script: str, blanks: Mapping[str, str]) -> str:
    return BLANK.sub(lambda found: blanks.get(found[1]) or "…", script)


def validate_call_script(script: str) -> None:
    refuse_other_blanks(script, CALL_BLANKS)


def validate_voicemail_script(script: str) -> None:
    refuse_other_blanks(script, VOICEMAIL_BLANKS)


def giveaways(voicemail: str, names: Iterable[str]) -> list[str]:
    """The words that it shares with the names. “Oncology” says as much as “North Oncology”."""
    telling = _words(" ".join(names)) - _words(f"{VOICEMAIL_SCRIPT} {JOINING_WORDS}")
    return sorted(_words(BLANK.sub(" ", voicemail)) & telling)


def refuse_giveaways(voicemail: str, names: Iterable[str]) -> None:
    if found := giveaways(voicemail, names):
        message = _(
            "Anyone may hear a voicemail, so it must not name the clinic or its specialty. "
            "Leave out: %s."
        )
        raise ValidationError({"voicemail_script": message % ", ".join(found)})


def _words(text: str) -> set[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return set(re.findall(r"[^\W\d_]{2,}", unaccented))


def refuse_other_blanks(script: str, allowed: Collection[str]) -> None:
    for name in BLANK.findall(script):
        if name not in allowed:
            raise ValidationError(
                _("%(blank)s can't be used here. You can use: %(allowed)s."),
                params={"blank": f"{{{name}}}", "allowed": ", ".join(f"{{{n}}}" for n in allowed)},
            )
