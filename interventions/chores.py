"""The work that follows a change at once, instead of at the next tick."""

from django.core.signals import request_started

from scheduling.chores import Chore
from scheduling.imports.uploads import sweeping
from scheduling.ingest.changes import delivery_ended
from scheduling.jobs import resuming

# No sending begins later than this in a round. The next tick carries on.
ROUND_SECONDS = 45

routing = Chore("interventions.tasks.route_changes")
webhooks = Chore("interventions.tasks.send_webhooks")
messages = Chore("interventions.tasks.message_patients")
refilling = Chore("interventions.tasks.refill_slots")


def connect() -> None:
    delivery_ended.connect(routing.nudge)
    request_started.connect(routing.keep_going)
    request_started.connect(webhooks.keep_going)
    request_started.connect(sweeping.keep_going)
    request_started.connect(resuming.keep_going)
    request_started.connect(messages.keep_going)
    delivery_ended.connect(refilling.nudge)
    request_started.connect(refilling.keep_going)
