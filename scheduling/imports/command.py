"""What the commands that import a file share."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import CommandError, CommandParser
from django.db.models import Max

from scheduling.aftermath import aftermath
from scheduling.console import ShowupCommand, short_name, zone
from scheduling.imports.importing import import_file
from scheduling.imports.layout import Layout, in_words, suggest_status_map
from scheduling.imports.profiles import Profile, load_profile
from scheduling.imports.tables import Table
from scheduling.ingest import Receipt, Refused
from scheduling.kinds import Kind
from scheduling.models import Clinic, Source
from scheduling.models.sources import DEFAULT_SOURCE
from scheduling.places import default_zone

REJECTIONS_SHOWN = 20
REJECTIONS_IN_JSON = 1000
# Options that overrule the profile's setting of the same name.
SETTINGS = ("timezone", "date_order", "clock_change", "sheet")


class ImportCommand(ShowupCommand):
    kind: Kind

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", type=Path, help="CSV or TSV, which may be gzipped, or xlsx or Parquet.")
        add("--profile", metavar="NAME_OR_PATH", help="Maps another layout to the standard one.")
        add(
            "--source",
            metavar="NAME",
            type=short_name,
            default=DEFAULT_SOURCE,
            help="Owns the ids.",
        )
        add("--timezone", metavar="ZONE", type=zone, help="Of new clinics and of offsetless times.")
        add("--date-order", choices=Source.DateOrder.values, help="For dates like 03/09/2027.")
        add_clock_change_argument(parser)
        add("--sheet", metavar="NAME", help="Which of a workbook's sheets to read.")
        add("--history", action="store_true", help="Count facts as known when they happened.")
        add("--extracted-at", metavar="TIME", type=iso_time, help="When the file was made.")
        add("--dry-run", action="store_true", help="Report what would happen and change nothing.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        last_clinic = Clinic.objects.aggregate(last=Max("pk"))["last"] or 0
        try:
            receipt = self.load(self.profile(options), options)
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

    def profile(self, options: dict[str, Any]) -> Profile:
        profile = load_profile(options["profile"]) if options["profile"] else Profile()
        settings = {name: options[name] for name in SETTINGS if options[name]}
        return profile.for_kind(self.kind.name).changed(**settings)

    def load(self, profile: Profile, options: dict[str, Any]) -> Receipt:
        source = Source.objects.filter(name=options["source"]).first()
        extracted_at = options["extracted_at"]
        if extracted_at and not extracted_at.tzinfo:
            local = profile.timezone or (source.timezone if source else default_zone())
            extracted_at = extracted_at.replace(tzinfo=ZoneInfo(local))

        with ExitStack() as shown:
            advance: Callable[[int], None] = shown.enter_context(self.progress("Reading"))

            def on_read(table: Table) -> None:
                nonlocal advance
                shown.close()
                self.describe(table.layout, source)
                advance = shown.enter_context(self.progress("Importing", len(table.rows)))

            return import_file(
                options["file"],
                profile,
                source=options["source"],
                by=self.actor,
                is_history=options["history"],
                extracted_at=extracted_at,
                dry_run=options["dry_run"],
                on_read=on_read,
                on_progress=lambda rows: advance(rows),
            )

    def describe(self, layout: Layout, source: Source | None) -> None:
        if layout.by_synonym:
            self.note(f"Taking it that {in_words(layout.by_synonym)}.")
        if layout.ignored:
            self.note(f"Columns not read: {', '.join(layout.ignored)}.")
        if layout.suggested:
            self.note(f"Perhaps {in_words(layout.suggested)}. If so, say so in a profile.")
        has_map = layout.profile.status_map or (source and source.status_map)
        if (
            "status" in layout.positions
            and not has_map
            and (name := suggest_status_map(layout.headers))
        ):
            self.note(f"Its status codes may be those of --profile {name}.")

    def summarise(self, receipt: Receipt, options: dict[str, Any]) -> None:
        rejections = receipt.rejections
        for line, cause in rejections.head(REJECTIONS_SHOWN).iter_rows():
            self.note(f"Line {line}: {cause}")
        if (more := len(rejections) - REJECTIONS_SHOWN) > 0:
            where = "" if options["dry_run"] else " All are under Rejected rows in the admin."
            self.note(f"And {more:,} more.{where}")
        if skipped := receipt.counts["skipped"]:
            self.note(f"Skipped as not appointments, erased or past retention: {skipped:,}.")
        if older := len(receipt.rows.drop_nulls("problem")) - len(rejections) - skipped:
            self.note(f"Rows older than what is held, which only filled blanks: {older:,}.")
        for line in aftermath(receipt.quality, [receipt.batch_id]):
            self.note(line)
        figures = {**receipt.counts, "import": receipt.batch_id, "quality": receipt.quality}
        text = (
            "Rows: {rows:,}. {created:,} created, {updated:,} updated, "
            "{unchanged:,} unchanged, {rejected:,} rejected."
        ).format(**receipt.counts)
        self.report(
            {**figures, "rejections": rejections.head(REJECTIONS_IN_JSON).to_dicts()},
            text + " This was a dry run: nothing changed." * options["dry_run"],
            options["json"],
        )


def iso_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not a time like 2027-03-09T02:00") from None


def add_clock_change_argument(parser: CommandParser) -> None:
    parser.add_argument(
        "--clock-change",
        choices=Source.ClockChange.values,
        help="Reads a skipped or repeated local time on the clock before the change, or after it.",
    )
