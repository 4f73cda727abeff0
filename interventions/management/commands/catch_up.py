from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from interventions import schedule
from interventions.arrivals import route_arrivals
from interventions.messages.sending import send_messages
from interventions.models import WebhookDelivery
from interventions.tasks import (
    monitor_if_due,
    refill_slots,
    retrain_if_due,
    run_team,
    take_in_feeds,
)
from interventions.webhooks.sending import send_due
from scheduling.console import ShowupCommand
from scheduling.jobs import resend_waiting_jobs


class Command(ShowupCommand):
    help = (
        "Imports watched files, routes bookings, sends what is due, monitors, "
        "and finishes work that was interrupted. For cron."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json_argument(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        resend_waiting_jobs()
        take_in_feeds()
        _finish_the_night()
        failures = route_arrivals()
        refill_slots()
        send_messages()
        send_due()
        monitor_if_due()
        if schedule.a_model_was_lost(timezone.now()):
            retrain_if_due()
        waiting = WebhookDelivery.objects.waiting().count()
        figures = {"failed_teams": failures, "webhooks_waiting": waiting}
        self.report(figures, f"Webhooks still waiting: {waiting:,}.", json)
        if failures:
            raise CommandError(f"Lists that could not be brought up to date: {failures}.")


def _finish_the_night() -> None:
    now = timezone.now()
    if schedule.a_night_was_cut_short(now) and not schedule.a_file_is_loading(now):
        for team in schedule.due_teams(now):
            run_team(team.pk)
