from django.core.management.base import CommandError, CommandParser

from privacy.requests.person import Person
from scheduling.console import ShowupCommand
from scheduling.models import Source


class PatientCommand(ShowupCommand):
    """For a command about one patient, who is given by a source's id."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("id", help="The source's id for the patient.")
        parser.add_argument("--source", help="Needed if there is more than one.")

    def source_named(self, name: str | None) -> Source:
        sources = Source.objects.filter(name=name) if name else Source.objects.filter(is_test=False)
        if len(sources) != 1:
            names = ", ".join(Source.objects.values_list("name", flat=True)) or "none yet"
            raise CommandError(f"Say whose id it is with --source. The sources are: {names}.")
        return sources[0]

    def person_named(self, id: str, source: str | None) -> Person:
        return Person.known_to(self.source_named(source), id.strip())
