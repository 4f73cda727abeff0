from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from interventions.teams import train_for_teams
from risk.models import RiskModel, Training
from risk.training import start_of
from scheduling.console import ShowupCommand, iso_date


class Command(ShowupCommand):
    help = "Chooses and trains a model, and puts it to use if it passes its checks."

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
        with self.progress("Training"):
            training = train_for_teams(Training.objects.create(started_by=self.actor), as_of)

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
            **{name: value for name, value in model.evidence.items() if name != "usual_values"},
        }
        self.report(figures, describe(model, in_use), json)


def describe(model: RiskModel, in_use: RiskModel | None) -> str:
    evidence = model.evidence
    if model == in_use:
        verdict = "It is now in use."
    elif model.status == RiskModel.Status.APPROVED:
        verdict = f"It serves replays. {in_use} has later data."
    else:
        verdict = f"{model.training.note} {in_use or 'The smoothed miss rate'} stays in use."
    lines = [
        f"{model}: {model.get_kind_display()}.",
        "Learned from {visits:,} visits, {first_day} to {last_day}.".format(**evidence),
        *(
            f"Left out {column}, which gives the outcome away. {sign}"
            for column, sign in evidence["leaks"].items()
        ),
        *evidence["warnings"],
        "On {visits:,} held-back visits: AUROC {auroc:.3f} against "
        "{rules[smoothed_miss_rate][auroc]:.3f} for the smoothed miss rate.".format(
            **evidence["figures"]
        ),
        verdict,
    ]
    return "\n".join(lines)
