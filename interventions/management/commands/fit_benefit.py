from typing import Any

from django.core.management.base import CommandParser

from interventions.benefit.fitting import CannotFit, fit_benefit_model
from interventions.benefit.presenting import verdict
from scheduling.console import ShowupCommand


class Command(ShowupCommand):
    help = "Fits a benefit model to the pilots' visits and compares it with risk. Switches no team."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json_argument(parser)

    def handle(self, *args: Any, json: bool, **options: Any) -> None:
        try:
            with self.progress("Comparing"):
                model = fit_benefit_model(by=self.actor)
        except CannotFit as refusal:
            self.report({"fitted": False, "note": str(refusal)}, str(refusal), json)
            return
        figures = {
            "fitted": True,
            "model": model.pk,
            "won": model.has_won,
            "look": model.look,
            "visits": model.visits,
            **(model.study.comparison.model_dump() if model.study else {}),
        }
        self.report(figures, "{}: {}. {}".format(model, *verdict(model)), json)
