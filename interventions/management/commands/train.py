from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from interventions.teams import adopt_new_clinics
from interventions.windows import team_horizons
from risk.models import RiskModel, Training
from risk.training import start_of, train
from scheduling.console import ShowupCommand, iso_date


class Command(ShowupCommand):
    help = "Trains a model, choosing its kind on the latest visits, and puts it to use."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--as-of",
            metavar="DATE",
            type=iso_date,
            help="Use only what was known before this day.",
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, as_of: date | None, json: bool, **options: Any) -> None:
        if as_of and start_of(as_of) > timezone.now():
            raise CommandError(f"{as_of} has not begun yet.")
        adopt_new_clinics()
        with self.progress("Training"):
            training = train(Training.objects.create(started_by=self.actor), team_horizons, as_of)

        in_use = RiskModel.objects.in_use_at(timezone.now())
        if not (model := training.model):
            scoring = f"{in_use} stays in use" if in_use else "Lists use the smoothed miss rate"
            note = f"No model was trained. {training.note} {scoring}."
            self.report({"trained": False, "promoted": False, "note": note}, note, json)
            return

        figures = {
            "trained": True,
            "promoted": model == in_use,
            "model": model.pk,
            "kind": model.kind,
            "policy": model.policy,
            "data_until": model.data_until.isoformat(),
            **model.evidence,
        }
        self.report(figures, describe(model, in_use), json)


def describe(model: RiskModel, in_use: RiskModel | None) -> str:
    lines = [
        f"{model}: {model.get_kind_display()}.",
        "Learned from {visits:,} visits, {first_day} to {last_day}.".format(**model.evidence),
        "Compared on the {compared_on:,} visits from {compared_from}:".format(**model.evidence),
        *(
            "  {kind:<12} AUROC {auroc:.3f}   log loss {log_loss:.4f}".format(**candidate)
            for candidate in model.evidence["candidates"]
        ),
        "It is now in use." if model == in_use else f"It serves replays. {in_use} has later data.",
    ]
    return "\n".join(lines)
