from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser

from interventions.models import Run, Team
from interventions.monitoring import monitor
from interventions.nightly import run_night
from interventions.teams import adopt_new_clinics
from scheduling.console import ShowupCommand, iso_date


class Command(ShowupCommand):
    help = "Scores upcoming visits and fills every team's worklist, today or as a replay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--date", dest="day", metavar="DATE", type=iso_date, help="A past date is a replay."
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, day: date | None, json: bool, **options: Any) -> None:
        adopt_new_clinics()
        teams = list(Team.objects.with_clinics())
        if day and teams:
            teams = [team for team in teams if day <= team.today()]
            if not teams:
                raise CommandError(f"{day} has not begun yet for any team.")
        runs = []
        with self.progress("Running the night", len(teams)) as advance:
            for team in teams:
                runs.append(run_night(team, day or team.today(), by=self.actor))
                advance(1)

        if any(not run.is_replay for run in runs):
            for finding in monitor():
                if finding.is_fine is False:
                    self.note(f"Alert. {finding.check}: {finding.message}")

        failed = [run for run in runs if run.error]
        totals = {
            name: sum(getattr(run, name) for run in runs)
            for name in ("scored", "outreach", "investigate")
        }
        figures = {**totals, "teams": len(runs), "failed": len(failed), "notes": notes(runs)}
        text = (
            "Visits scored: {scored:,}. Patients listed: {outreach:,} for outreach, "
            "{investigate:,} to investigate."
        ).format(**totals)
        self.report(figures, "\n".join([text, *notes(runs)]), json)
        if failed:
            names = ", ".join(f"{run.team} ({run.error})" for run in failed)
            raise CommandError(f"These teams' runs failed: {names}.")


def notes(runs: list[Run]) -> list[str]:
    done = [run for run in runs if not run.error]
    said = {
        "Nothing is due.": done == runs and not any(run.scored for run in runs),
        "This is a replay: its lists are read-only.": any(run.is_replay for run in done),
        "There is no trained model for this date, so risks are smoothed miss rates.": any(
            run.scored and not run.model_id for run in done
        ),
        "At least one night before this one was missed.": any(run.nights_missed for run in done),
    }
    return [note for note, applies in said.items() if applies]
