from datetime import timedelta
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from scheduling.api_keys import issue_key
from scheduling.console import ShowupCommand, short_name, whole_number, zone
from scheduling.models import Clinic, Source
from scheduling.models.api_keys import USUAL_LIFE, USUAL_REQUESTS_A_MINUTE, Scope, usual_scopes


class Command(ShowupCommand):
    help = "Prints a new API key for a source. It can't be shown again."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("name", type=short_name, help="Who or what will use it.")
        add("--source", metavar="NAME", type=short_name, default="default")
        add("--timezone", metavar="ZONE", type=zone, help="Of a new source, and so of its clinics.")
        usual = f"Repeat it for more. Default: {', '.join(usual_scopes())}."
        add("--scope", choices=Scope.values, action="append", help=usual)
        add("--clinic", metavar="CODE_OR_NAME", action="append", help="Default: every one.")
        add("--requests-a-minute", type=whole_number(1, 10**6), default=USUAL_REQUESTS_A_MINUTE)
        life = parser.add_mutually_exclusive_group()
        life.add_argument("--days", type=whole_number(1, 3650), default=USUAL_LIFE.days)
        life.add_argument("--never-expires", action="store_true")

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        source = self.source(options["source"], options["timezone"])
        expiry = None if options["never_expires"] else timezone.now() + timedelta(options["days"])
        _, token = issue_key(
            source,
            options["name"],
            by=self.actor,
            clinics=options["clinic"] and [_clinic(source, name) for name in options["clinic"]],
            scopes=sorted(set(options["scope"] or usual_scopes())),
            requests_a_minute=options["requests_a_minute"],
            expires_at=expiry,
        )
        if expiry:
            self.note(f"It expires on {timezone.localdate(expiry)}.")
        self.stdout.write(token)

    def source(self, name: str, zone: str | None) -> Source:
        source, is_new = Source.objects.get_or_create({"timezone": zone} if zone else {}, name=name)
        if zone and source.timezone != zone:
            raise CommandError(f"The source “{source}” exists, in the time zone {source.timezone}.")
        if is_new:
            self.note(f"Created the source “{source}”, in the time zone {source.timezone}.")
        return source


def _clinic(source: Source, name: str) -> Clinic:
    coded = Clinic.objects.filter(codes__source=source, codes__code=name)
    # One with no code yet is taken over by the first source to use its name.
    named = Clinic.objects.filter(Q(codes__source=source) | Q(codes=None), name=name).distinct()
    if len(found := coded or named) != 1:
        raise CommandError(f"“{name}” is not the code or name of one clinic of this source.")
    return found[0]
