from argparse import ArgumentTypeError
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import CommandError, CommandParser
from django.db.models import Max

from scheduling.console import ShowupCommand, short_name
from scheduling.imports.csv_files import read_table
from scheduling.imports.profiles import Profile, load_profile
from scheduling.ingest import Delivery, Receipt, Refused, ingest
from scheduling.models import Batch, Clinic, Source
from scheduling.models.sources import DEFAULT_SOURCE
from scheduling.places import check_zone, default_zone

REJECTIONS_SHOWN = 20
REJECTIONS_IN_JSON = 1000


class Command(ShowupCommand):
    help = "Loads appointments and their outcomes from a CSV file, which may be gzipped."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path)
        add("--profile", metavar="NAME_OR_PATH", help="Maps another layout to standard CSV.")
        add(
            "--source",
            metavar="NAME",
            type=short_name,
            default=DEFAULT_SOURCE,
            help="Owns the ids.",
        )
        add("--timezone", metavar="ZONE", type=zone, help="Of new clinics and of offsetless times.")
        add("--date-order", choices=["dmy", "mdy"], help="How to read dates like 03/09/2027.")
        add("--history", action="store_true", help="Count facts as known when they happened.")
        add("--extracted-at", metavar="TIME", type=iso_time, help="When the file was made.")
        add("--dry-run", action="store_true", help="Report what would happen and change nothing.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        last_clinic = Clinic.objects.aggregate(last=Max("pk"))["last"] or 0
        try:
            delivery = self.read(options)
            with self.progress("Importing", len(delivery.rows)) as advance:
                receipt = ingest(delivery, dry_run=options["dry_run"], on_progress=advance)
        except Refused as refusal:
            if options["json"]:
                self.report({"error": str(refusal)}, "", as_json=True)
            raise CommandError(f"Nothing was imported. {refusal}") from None

        new_clinics = Clinic.objects.filter(pk__gt=last_clinic)
        if zones := list(new_clinics.values_list("timezone", flat=True)):
            self.note(f"New clinics: {len(zones)}, in the time zone {zones[0]}.")
        self.summarise(receipt, options)
        if receipt.all_rejected:
            raise CommandError("Every row was rejected.")

    def read(self, options: dict[str, Any]) -> Delivery:
        profile = load_profile(options["profile"]) if options["profile"] else Profile()
        overrides = {name: options[name] for name in ("timezone", "date_order") if options[name]}
        reading = replace(profile.reading(), **overrides)
        with self.progress("Reading"):
            table = read_table(options["file"], profile)
        if table.ignored_columns:
            self.note(f"Columns not read: {', '.join(table.ignored_columns)}.")

        extracted_at = options["extracted_at"]
        if extracted_at and not extracted_at.tzinfo:
            source = Source.objects.filter(name=options["source"]).first()
            local = reading.timezone or (source.timezone if source else default_zone())
            extracted_at = extracted_at.replace(tzinfo=ZoneInfo(local))
        return Delivery(
            table.rows,
            source=options["source"],
            channel=Batch.Channel.FILE,
            actor=self.actor,
            reading=reading,
            file_name=options["file"].name,
            is_history=options["history"],
            extracted_at=extracted_at,
        )

    def summarise(self, receipt: Receipt, options: dict[str, Any]) -> None:
        rejections = receipt.rejections
        for line, cause in rejections.head(REJECTIONS_SHOWN).iter_rows():
            self.note(f"Line {line}: {cause}")
        if (more := len(rejections) - REJECTIONS_SHOWN) > 0:
            where = "" if options["dry_run"] else " All are under Rejected rows in the admin."
            self.note(f"And {more:,} more.{where}")
        if older := len(receipt.rows.drop_nulls("problem")) - len(rejections):
            self.note(f"Rows older than what is held, which only filled blanks: {older:,}.")
        text = (
            "Rows: {rows:,}. {created:,} created, {updated:,} updated, "
            "{unchanged:,} unchanged, {rejected:,} rejected."
        ).format(**receipt.counts)
        self.report(
            {**receipt.counts, "rejections": rejections.head(REJECTIONS_IN_JSON).to_dicts()},
            text + " This was a dry run: nothing changed." * options["dry_run"],
            options["json"],
        )


def zone(text: str) -> str:
    try:
        return check_zone(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def iso_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a time like 2027-03-09T02:00") from None
