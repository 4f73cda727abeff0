from typing import Any

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError, CommandParser
from django.db import transaction

from accounts import links, staff
from interventions.roles import ADMINISTRATOR
from scheduling.console import ShowupCommand


class Command(ShowupCommand):
    help = "Makes an administrator, and prints the link with which they choose a password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--email", default="", help="For password links and alerts.")
        parser.add_argument(
            "--reset",
            action="store_true",
            help="For an administrator who can't get in: remove their password and two-factor.",
        )

    @transaction.atomic
    def handle(self, *args: Any, username: str, email: str, reset: bool, **options: Any) -> None:
        user = self.reset(username) if reset else self.invite(username, email)
        self.note(f"{user} can choose a password here, once, within {links.DAYS_VALID} days:")
        self.stdout.write(links.address_for(user))

    def invite(self, username: str, email: str) -> User:
        if User.objects.filter(username__iexact=username).exists():
            raise CommandError(f"{username} has an account. Add --reset if they can't get in.")
        user = User(username=username, email=email)
        try:
            user.full_clean(exclude=["password"])
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        staff.admit(user, Group.objects.filter(name=ADMINISTRATOR))
        staff.log(user, "Invited as administrator", by=self.actor)
        return user

    def reset(self, username: str) -> User:
        user = User.objects.filter(username=username).first()
        if not (user and user.has_perm("auth.change_user")):
            raise CommandError(f"There is no active administrator called {username}.")
        staff.reset_two_factor(user, by=self.actor)
        staff.reset_password(user, by=self.actor)
        return user
