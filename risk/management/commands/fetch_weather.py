from datetime import date, timedelta
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from risk.weather.open_meteo import WeatherUnavailable, fetch_past_forecasts, with_coordinates
from scheduling.console import ShowupCommand, iso_date
from scheduling.models import Clinic


class Command(ShowupCommand):
    help = "Fetches past forecasts from Open-Meteo, so that training can learn from weather."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--from", dest="first", metavar="DATE", type=iso_date, required=True)

    def handle(self, *args: Any, first: date, **options: Any) -> None:
        if not (clinics := with_coordinates(Clinic.objects.all())):
            raise CommandError("No clinic has a latitude and longitude. Set them in the admin.")
        yesterday = timezone.localdate() - timedelta(1)
        try:
            stored = sum(fetch_past_forecasts(clinic, first, yesterday) for clinic in clinics)
        except WeatherUnavailable as outage:
            raise CommandError(f"{outage} What was fetched is kept.") from None
        self.stdout.write(f"New forecasts: {stored:,}.")
