from scheduling.imports.command import ImportCommand
from scheduling.kinds import APPOINTMENTS


class Command(ImportCommand):
    help = "Loads appointments and their outcomes from a file."
    kind = APPOINTMENTS
