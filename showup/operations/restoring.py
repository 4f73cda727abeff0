"""A restored database has forgotten what was sent, and who logged out, since its backup."""

from dataclasses import dataclass

from django.apps import apps
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.messages.planning import plan_reminders
from interventions.models import Channel, Message
from interventions.teams import adopt_new_clinics
from scheduling import audit


@dataclass(frozen=True)
class Settled:
    channels_paused: int
    messages_skipped: int


@transaction.atomic
def settle_after_restore(*, resend: bool, by: str) -> Settled:
    """Nothing more goes to patients until an administrator makes a channel live again."""
    paused = Channel.objects.filter(mode=Channel.Mode.LIVE).update(mode=Channel.Mode.PREVIEW)
    skipped = 0 if resend else _skip_what_may_have_gone()
    if apps.is_installed("django.contrib.sessions"):
        apps.get_model("sessions.Session").objects.all().delete()
    what = f"Restored from a backup. Channels paused: {paused}. Messages not sent: {skipped}"
    audit.record(audit.Action.CHANGED, what, by=by)
    return Settled(paused, skipped)


def _skip_what_may_have_gone() -> int:
    # Those that fell due after the backup are planned first, so that they can't be planned later.
    adopt_new_clinics()
    plan_reminders()
    now = timezone.now()
    # Going live sends what was previewed.
    previewed = Q(state=Message.State.PREVIEWED, expires_at__gt=now)
    return Message.objects.filter(Q(pk__in=Message.objects.due()) | previewed).update(
        state=Message.State.SKIPPED, reason=_("It may have gone before the database was restored")
    )
