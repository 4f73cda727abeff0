from scheduling.imports.command import ImportCommand
from scheduling.kinds import ENGAGEMENT


class Command(ImportCommand):
    help = "Loads engagement events, such as portal logins and reminders, from a file."
    kind = ENGAGEMENT
