from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from risk.weather.files import read_forecasts
from risk.weather.storing import store_forecasts
from scheduling.console import ShowupCommand, whole_number
from scheduling.ingest import Refused


class Command(ShowupCommand):
    help = "Loads daily weather forecasts from a CSV file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--days-ahead",
            metavar="N",
            type=whole_number(1, 30),
            help="Treat rows with no forecast_on as forecast this many days before.",
        )
        parser.add_argument("--date-order", choices=["dmy", "mdy"])

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            forecasts = read_forecasts(file, options["days_ahead"], options["date_order"])
        except Refused as refusal:
            raise CommandError(f"Nothing was imported. {refusal}") from None
        self.stdout.write(f"New forecasts: {store_forecasts(forecasts):,}.")
