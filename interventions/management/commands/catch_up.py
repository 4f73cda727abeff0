from typing import Any

from django.core.management.base import CommandError, CommandParser

from interventions.arrivals import route_arrivals
from interventions.messages.sending import send_messages
from interventions.models import WebhookDelivery
from interventions.tasks import monitor_if_due, refill_slots, take_in_feeds
from interventions.webhooks.sending import send_due
from scheduling.console import ShowupCommand


class Command(ShowupCommand):
    help = "Imports watched files, routes bookings, sends what is due and monitors. For cron."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json_argument(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        take_in_feeds()
        failures = route_arrivals()
        refill_slots()
        send_messages()
        send_due()
        monitor_if_due()
        waiting = WebhookDelivery.objects.waiting().count()
        figures = {"failed_teams": failures, "webhooks_waiting": waiting}
        self.report(figures, f"Webhooks still waiting: {waiting:,}.", json)
        if failures:
            raise CommandError(f"Lists that could not be brought up to date: {failures}.")
