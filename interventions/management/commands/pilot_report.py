import math
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError, CommandParser

from interventions.models import Pilot
from interventions.pilots.results.files import TooFewPatients, as_csv, as_html
from interventions.pilots.results.intervals import Comparison, Estimate
from interventions.pilots.results.report import Report, open_report
from scheduling.console import ShowupCommand, output_path, whole_number
from scheduling.templatetags.showup import data_is_simulated


class Command(ShowupCommand):
    help = "Says what a pilot found. Before the pilot has ended, this counts as an interim look."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "pilot",
            nargs="?",
            type=whole_number(1, 2**31),
            help="Its number, if there are several.",
        )
        add("--html", metavar="FILE", type=output_path, help="Write the report here.")
        add("--csv", metavar="FILE", type=output_path, help="Write de-identified rows here.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        report = open_report(chosen(options["pilot"]), by=self.actor)
        for kind, make in {"csv": as_csv, "html": as_html}.items():
            if path := options[kind]:
                try:
                    path.write_text(make(report, by=self.actor), "utf-8")
                except TooFewPatients as refusal:
                    raise CommandError(refusal) from None
        self.report(figures(report), describe(report), options["json"])


def chosen(number: int | None) -> Pilot:
    started = Pilot.objects.exclude(started_at=None).order_by("pk")
    if len(found := started.filter(pk=number) if number else started) == 1:
        return found[0]
    if not started:
        raise CommandError("No pilot has started.")
    choices = "".join(f"\n  {pilot.pk}  {pilot}" for pilot in started)
    raise CommandError(f"Give the number of one of these pilots:{choices}")


def describe(report: Report) -> str:
    pilot = report.pilot
    notes = {
        "Simulated data.": data_is_simulated(),
        f"Interim. Looks so far: {report.looks}.": report.is_interim,
        f"Stopped early by {pilot.stopped_by}.": pilot.stopped_by,
        f"Smaller than the {pilot.planned_patients} planned.": report.is_short,
    }
    about = [f"{pilot}: {len(report.firsts):,} patients.", *(n for n, on in notes.items() if on)]
    verdicts = filter(None, [report.verdict, report.model_verdict])
    return "\n".join([" ".join(about), *(f"{each.title}. {each.detail}" for each in verdicts)])


def figures(report: Report) -> dict[str, Any]:
    return {
        "pilot": report.pilot.pk,
        "simulated": data_is_simulated(),
        "interim": report.is_interim,
        "looks": report.looks,
        "stopped_early": bool(report.pilot.stopped_by),
        "patients": len(report.firsts),
        "verdict": report.verdict.key,
        **{
            analysis: {name: _compared(arms) for name, arms in vars(effects).items()}
            for analysis, effects in [("primary", report.primary), ("secondary", report.secondary)]
        },
        "model_lead": _finite(report.contest.lead()) if report.contest else None,
        "per_miss_prevented": {name: it and asdict(it) for name, it in report.per_miss.items()},
        "net_saving": _finite(report.net_saving),
    }


def _compared(arms: Comparison) -> dict[str, Any]:
    rates = {"call": arms.call, "control": arms.control}
    return {
        **{arm: {"events": rate.events, "visits": rate.visits} for arm, rate in rates.items()},
        "difference": _finite(arms.difference),
        "ratio": _finite(arms.ratio),
    }


def _finite(estimate: Estimate | None) -> dict[str, float | None] | None:
    """JSON has no infinity."""
    if not estimate:
        return None
    return {name: it if math.isfinite(it) else None for name, it in asdict(estimate).items()}
