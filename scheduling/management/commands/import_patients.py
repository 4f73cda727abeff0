from scheduling.imports.command import ImportCommand
from scheduling.kinds import PATIENTS


class Command(ImportCommand):
    help = "Loads patients' details and merges from a file."
    kind = PATIENTS
