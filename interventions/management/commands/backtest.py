from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

import polars as pl
from django.core.management.base import CommandError, CommandParser
from django.template.loader import render_to_string

from interventions.pilots.controls import weighted_controls
from risk.backtesting import Backtest, run_backtest
from risk.evidence.capacity import TOP_TENTH, Pooled
from risk.evidence.summary import summarise
from risk.loading import load_everything
from risk.models import PolicyChoice
from risk.reports import backtest_report
from scheduling import audit, bulk
from scheduling.console import ShowupCommand, iso_date, output_path, whole_number
from scheduling.models import Appointment
from scheduling.spreadsheets import guarded


class Command(ShowupCommand):
    help = "Measures how scoring would have done on past days. Changes no data."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--from", dest="first", metavar="DATE", type=iso_date, required=True)
        add("--to", dest="last", metavar="DATE", type=iso_date, required=True)
        add("--horizon-days", metavar="N", type=whole_number(0, 365), default=3)
        add("--retrain-every", metavar="DAYS", type=whole_number(1, 3650))
        add("--capacity", metavar="N_OR_PERCENT", type=capacity, default=TOP_TENTH)
        add("--predictions", metavar="CSV", type=output_path, help="Write each visit's risk here.")
        add("--report", metavar="HTML", type=output_path, help="Write a report here.")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        first, last = options["first"], options["last"]
        if last < first:
            raise CommandError("--to is before --from.")
        policy = PolicyChoice.in_force()
        with self.progress("Backtesting"):
            history = load_everything(policy).with_controls(weighted_controls())
            backtest = run_backtest(
                history, first, last, options["horizon_days"], options["retrain_every"]
            )
        if not len(backtest.scored):
            raise CommandError(f"No visit from {first} to {last} was booked in time to be scored.")

        labelled = backtest.labelled
        figures = {"from": first, "to": last, "horizon_days": options["horizon_days"]}
        figures |= {
            "policy": policy.name,
            "scored": len(backtest.scored),
            "labelled": len(labelled),
        }
        if len(labelled):
            figures |= summarise(labelled, options["capacity"], history.clinic_names)
        if path := options["predictions"]:
            write_predictions(backtest, path, by=self.actor)
        if path := options["report"]:
            if not len(labelled):
                raise CommandError(
                    "No scored visit has an outcome yet, so there is nothing to report."
                )
            report = backtest_report(backtest, figures, policy)
            path.write_text(render_to_string("risk/report.html", report), "utf-8")
        figures["trainings"] = backtest.trainings
        self.report(
            figures, render_to_string("risk/backtest.txt", figures).strip(), options["json"]
        )


def write_predictions(backtest: Backtest, path: Path, *, by: str) -> None:
    scored = Appointment.objects.filter(bulk.Among("pk", backtest.scored.visits["appointment"]))
    ids = bulk.read(scored, appointment="id", appointment_id="external_id", whose="patient")
    audit.record(audit.Action.EXPORTED, "Backtest predictions", by=by, patients=ids["whose"])
    rows = backtest.scored.visits.join(ids, "appointment").sort("appointment_id", "day")
    rows.select(guarded(pl.col("appointment_id")), "risk").write_csv(path, float_precision=8)


def capacity(text: str) -> Pooled:
    try:
        return Pooled.parse(text)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is neither a number of calls nor like 10%") from None
