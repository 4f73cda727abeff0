from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from scheduling.clock import local_date
from scheduling.console import ShowupCommand, output_path, whole_number
from scheduling.ingest import Refused
from scheduling.simulation.loading import load_simulation
from scheduling.simulation.system import simulate, usual_clinics
from scheduling.simulation.world import ZONE


class Command(ShowupCommand):
    help = "Makes up a health system around today, into an empty database or as standard CSV."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--appointments", metavar="N", type=whole_number(1, 25_000_000), required=True)
        add("--clinics", metavar="N", type=whole_number(1, 2000))
        add("--seed", metavar="N", type=whole_number(0, 2**63), default=0)
        add("--output", metavar="CSV", type=output_path, help="Gzipped if it ends in .gz.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, appointments: int, output: Path | None, **options: Any) -> None:
        if not output:
            self.require_database()
        clinics = options["clinics"] or usual_clinics(appointments)
        with self.progress("Simulating"):
            rows = simulate(
                appointments, clinics, options["seed"], local_date(timezone.now(), ZONE)
            )
        if output:
            rows.write_csv(output, compression="gzip" if output.suffix == ".gz" else "uncompressed")
        else:
            try:
                with self.progress("Loading", len(rows)) as advance:
                    load_simulation(rows, by=self.actor, on_progress=advance)
            except Refused as refusal:
                raise CommandError(refusal) from None
        figures = {
            "rows": len(rows),
            "patients": rows["patient_id"].n_unique(),
            "clinics": rows["clinic"].n_unique(),
        }
        text = "Simulated appointments: {rows:,}. Patients: {patients:,}. Clinics: {clinics},"
        self.report(figures, f"{text.format(**figures)} in {ZONE}.", options["json"])
