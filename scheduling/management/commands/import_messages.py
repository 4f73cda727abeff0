from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling.aftermath import aftermath
from scheduling.console import ShowupCommand, short_name, zone
from scheduling.imports.command import add_clock_change_argument
from scheduling.ingest import Refused
from scheduling.ingest.delivery import RESULTS, SKIPPED
from scheduling.ingest.quality import combine
from scheduling.messages.delivering import REJECTED, Record, Sender
from scheduling.messages.files import import_files
from scheduling.models import Batch

SHOWN, IN_JSON = 20, 1000


class Command(ShowupCommand):
    help = "Loads files of FHIR (JSON or NDJSON) or HL7 v2 messages, which may be gzipped."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("files", metavar="FILE", type=Path, nargs="+")
        add("--source", metavar="NAME", type=short_name, default="default", help="Owns the ids.")
        add("--timezone", metavar="ZONE", type=zone, help="Of new clinics and of offsetless times.")
        add_clock_change_argument(parser)
        add("--history", action="store_true", help="Count facts as known when they happened.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        sender = Sender(
            options["source"],
            Batch.Channel.FILE,
            self.actor,
            options["timezone"],
            is_history=options["history"],
            clock_change=options["clock_change"],
        )
        try:
            with self.progress("Importing"):
                records = import_files(options["files"], sender)
        except Refused as refusal:
            if options["json"]:
                self.report({"error": str(refusal)}, "", as_json=True)
            raise CommandError(f"Nothing was imported. {refusal}") from None
        self.summarise(records, options["json"])

    def summarise(self, records: list[tuple[str, Record]], as_json: bool) -> None:
        counted = Counter(record.result for _, record in records)
        counts = {"rows": counted.total() - counted[SKIPPED]}
        counts |= {result: counted[result] for result in RESULTS}
        for why, times in Counter(r.cause for _, r in records if r.result == SKIPPED).most_common(
            SHOWN
        ):
            self.note(f"Skipped {times:,}: {why}")
        rejections = [{"place": at, "cause": r.cause} for at, r in records if r.result == REJECTED]
        for rejection in rejections[:SHOWN]:
            self.note("{place}: {cause}".format(**rejection))
        batches = Batch.objects.filter(pk__in={record.batch_id for _, record in records})
        quality = combine(batch.quality for batch in batches)
        for line in aftermath(quality, [batch.pk for batch in batches]):
            self.note(line)
        text = (
            "Records: {rows:,}. {created:,} created, {updated:,} updated, "
            "{unchanged:,} unchanged, {rejected:,} rejected."
        ).format(**counts)
        self.report(
            {**counts, "quality": quality, "rejections": rejections[:IN_JSON]}, text, as_json
        )
        if rejections and len(rejections) == counts["rows"]:
            raise CommandError("Every record was rejected.")
