from collections.abc import Iterator
from datetime import date, timedelta
from time import sleep
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from interventions.arrivals import route_arrivals
from interventions.models import Run, Team
from interventions.monitoring import monitor
from interventions.nightly import run_night
from interventions.schedule import awaited_folders, overdue_folders
from interventions.tasks import take_in_feeds
from interventions.teams import adopt_new_clinics
from scheduling.console import ShowupCommand, iso_date
from scheduling.folders.collecting import watched
from scheduling.folders.looking import SETTLES_AFTER, waiting_in
from scheduling.models import WatchedFolder


class Command(ShowupCommand):
    help = "Scores upcoming visits and fills every team's worklist, today or as a replay."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--date", dest="day", metavar="DATE", type=iso_date, help="A past date is a replay."
        )
        parser.add_argument(
            "--no-wait", dest="wait", action="store_false", help="Don't wait for watched files."
        )
        self.add_json_argument(parser)

    def handle(self, *args: Any, day: date | None, wait: bool, json: bool, **options: Any) -> None:
        # Somewhere it is still yesterday.
        if not day or day >= timezone.now().date() - timedelta(days=1):
            self.take_in_feeds(wait)
        adopt_new_clinics()
        teams = list(Team.objects.with_clinics())
        if day and teams:
            teams = [team for team in teams if day <= team.today()]
            if not teams:
                raise CommandError(f"{day} has not begun yet for any team.")
        runs = []
        with self.progress("Running the night", len(teams)) as advance:
            for team in self.as_they_are_ready(teams, day) if wait else teams:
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

    def take_in_feeds(self, wait: bool) -> None:
        files = (file for folder in watched() for file in waiting_in(folder))
        if wait and not all(file.has_settled for file in files):
            self.note("Waiting a minute for a file that may still be being written.")
            sleep(SETTLES_AFTER.total_seconds())
        take_in_feeds()
        route_arrivals()

    def as_they_are_ready(self, teams: list[Team], day: date | None) -> Iterator[Team]:
        """With no beat to try again, it is this process that waits for the night's files."""
        announced: set[WatchedFolder] = set()
        while True:
            awaited = {team: _awaited_by(team, day) for team in teams}
            yield from (team for team in teams if not awaited[team])
            if not (teams := [team for team in teams if awaited[team]]):
                return
            for folder in {f for folders in awaited.values() for f in folders} - announced:
                self.note(f"Waiting for a file from {folder.source} until {folder.deadline:%H:%M}.")
                announced.add(folder)
            sleep(settings.TICK_SECONDS)
            take_in_feeds()


def _awaited_by(team: Team, day: date | None) -> list[WatchedFolder]:
    has_list = team.runs.published().filter(date=team.today()).exists()
    return (
        [] if has_list or day not in (None, team.today()) else awaited_folders(team, timezone.now())
    )


def notes(runs: list[Run]) -> list[str]:
    done = [run for run in runs if not run.error]
    said = {
        "Nothing is due.": done == runs and not any(run.scored for run in runs),
        "This is a replay: its lists are read-only.": any(run.is_replay for run in done),
        "There is no trained model for this date, so risks are smoothed miss rates.": any(
            run.scored and not run.model_id for run in done
        ),
        "The night's file had not come by its deadline, so the data is old.": any(
            overdue_folders(run.team, timezone.now()) for run in done if not run.is_replay
        ),
        "At least one night before this one was missed.": any(run.nights_missed for run in done),
    }
    return [note for note, applies in said.items() if applies]
