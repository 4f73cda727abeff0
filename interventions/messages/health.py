"""Whether messages are going, and replies are being read."""

from datetime import timedelta

from django.utils import timezone
from django.utils.timesince import timesince

from interventions.models import Channel, Message, Reply
from interventions.webhooks.health import PATIENCE
from risk.monitoring.findings import Finding

# A day's reminders fall due together, and take a while to go.
BACKLOG = timedelta(hours=3)
FEWEST_TO_JUDGE, MOST_LOST = 20, 0.25
LOST = [Message.State.FAILED, Message.State.UNKNOWN]


def check_messages() -> list[Finding]:
    live = Channel.objects.filter(mode=Channel.Mode.LIVE)
    troubles = {f"Channel: {channel}": _trouble(channel) for channel in live}
    if troubles:
        troubles["Message outbox"] = _neglect()
    return [
        Finding(name, what or "Nothing is held up.", not what) for name, what in troubles.items()
    ]


def _trouble(channel: Channel) -> str | None:
    now = timezone.now()
    if channel.failing_since and channel.failing_since < now - PATIENCE:
        return (
            f"It has been failing for {timesince(channel.failing_since, now)}. {channel.problem}."
        )
    lately = Message.objects.filter(medium=channel.medium, sent_at__gt=now - timedelta(days=1))
    tried = lately.exclude(state=Message.State.PREVIEWED).count()
    if (
        tried >= FEWEST_TO_JUDGE
        and (lost := lately.filter(state__in=LOST).count()) > tried * MOST_LOST
    ):
        return f"Of {tried} messages in the last day, {lost} failed or are in doubt."
    return None


def _neglect() -> str | None:
    if Message.objects.waiting().filter(due_at__lt=timezone.now() - BACKLOG).exists():
        return "Messages are overdue. Check the workers, or that cron runs `catch_up`."
    if unread := Reply.objects.unread().count():
        return f"Texts from numbers that we have not written to, unread under Replies: {unread}."
    return None
