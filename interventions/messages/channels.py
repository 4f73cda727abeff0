"""A channel's rest after trouble, its test, and what follows a change to it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from interventions import chores
from interventions.messages.email import send_email
from interventions.messages.results import Result
from interventions.messages.sms import send_text
from interventions.messages.wording import Words
from interventions.models import Channel, Message
from interventions.models.channels import Medium
from scheduling import audit

FIRST_REST, MOST_DOUBLINGS = timedelta(seconds=30), 6
WELL = {"setbacks": 0, "resting_until": None, "failing_since": None, "problem": ""}


def rest(channel: Channel, result: Result) -> datetime:
    """Nothing more is tried until the time returned, so that an outage leaves few in doubt."""
    now = timezone.now()
    until: datetime = now + FIRST_REST * 2 ** min(channel.setbacks, MOST_DOUBLINGS)
    Channel.objects.filter(pk=channel.pk).update(
        setbacks=channel.setbacks + 1,
        resting_until=until,
        failing_since=channel.failing_since or now,
        problem=str(result.reason),
    )
    return until


def mark_well(channel: Channel) -> None:
    if channel.setbacks:
        Channel.objects.filter(pk=channel.pk).update(**WELL)


@transaction.atomic
def take_up_change(channel: Channel) -> None:
    """What was held back is looked at again. What was only previewed can now go, if it is due."""
    mark_well(channel)
    now = timezone.now()
    current = Message.objects.filter(expires_at__gt=now)
    if channel.is_live:
        previewed = current.filter(state=Message.State.PREVIEWED)
        previewed.filter(patient__source__is_simulated=False).put_back()
    current.waiting().update(due_at=now)
    chores.messages.nudge()


def send_test(channel: Channel, address: str, *, by: str) -> Result:
    """Goes at once, in any mode, and names no patient."""
    audit.record(audit.Action.CHANGED, f"Channel tested: {channel}", by=by, subject=channel)
    words = Words(_("Test from Showup"), _("This is a test from Showup. Nothing needs doing."))
    if channel.medium == Medium.SMS:
        return send_text(channel, address, words.text)
    return send_email(address, words)
