"""The work that follows a change at once, instead of at the next tick."""

from django.core.signals import request_started

from scheduling.chores import Chore
from scheduling.imports.uploads import sweeping
from scheduling.ingest.changes import delivery_ended

routing = Chore("interventions.tasks.route_changes")
webhooks = Chore("interventions.tasks.send_webhooks")


def connect() -> None:
    delivery_ended.connect(routing.nudge)
    request_started.connect(routing.keep_going)
    request_started.connect(webhooks.keep_going)
    request_started.connect(sweeping.keep_going)
