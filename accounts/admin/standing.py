"""Where a member of staff stands, and what an administrator can do about it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import Case, Exists, OuterRef, QuerySet, Value, When
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_otp.plugins.otp_totp.models import TOTPDevice

from accounts import staff
from accounts.logins import lockouts

ACTIVE, INVITED, LOCKED, LEFT = "active", "invited", "locked", "left"
# Each standing's words and tone.
STANDINGS = {
    ACTIVE: (_("Active"), "su-good"),
    INVITED: (_("Has no password yet"), "su-warn"),
    LOCKED: (_("Locked out"), "su-bad"),
    LEFT: (_("Left"), ""),
}


def with_standing(users: QuerySet) -> QuerySet:
    annotated: QuerySet = users.annotate(
        standing=Case(
            When(is_active=False, then=Value(LEFT)),
            When(password__startswith=UNUSABLE_PASSWORD_PREFIX, then=Value(INVITED)),
            When(Exists(lockouts().filter(username=OuterRef("username"))), then=Value(LOCKED)),
            default=Value(ACTIVE),
        ),
        has_two_factor=Exists(TOTPDevice.objects.filter(user=OuterRef("pk"), confirmed=True)),
    )
    return annotated


class StandingFilter(admin.SimpleListFilter):
    title, parameter_name = _("status"), "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(standing, words) for standing, (words, _tone) in STANDINGS.items()]

    def queryset(self, request: HttpRequest, users: QuerySet) -> QuerySet:
        return users.filter(standing=self.value()) if self.value() in STANDINGS else users


@dataclass(frozen=True)
class Step:
    label: Any
    consequence: Any
    take: Callable[..., None]
    applies_to: Callable[[Any], bool]
    gives_link: bool = False


STEPS = {
    "unlock": Step(
        _("Unlock"),
        _("They can try their password again at once."),
        staff.unlock,
        lambda user: user.standing == LOCKED,
    ),
    "invite": Step(
        _("Give a new link"),
        _("Any earlier link stops working."),
        staff.reset_password,
        lambda user: user.standing == INVITED,
        gives_link=True,
    ),
    "password": Step(
        _("Reset password"),
        _("They are logged out everywhere, and get a link to choose a new password."),
        staff.reset_password,
        lambda user: user.standing in (ACTIVE, LOCKED),
        gives_link=True,
    ),
    "two-factor": Step(
        _("Reset two-factor"),
        _("They are logged out, and their codes stop working. First make sure that they asked."),
        staff.reset_two_factor,
        lambda user: user.has_two_factor,
    ),
    "left": Step(
        _("Mark as left"),
        _("They are logged out and can't log in again. Their calls keep their name."),
        staff.mark_as_left,
        lambda user: user.standing != LEFT,
    ),
    "back": Step(
        _("Bring back"),
        _("They return to the same roles and clinics, and get a link to choose a password."),
        staff.bring_back,
        lambda user: user.standing == LEFT,
        gives_link=True,
    ),
}
