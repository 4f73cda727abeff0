import os
import sys
from importlib.util import find_spec

from django.core.management import execute_from_command_line

# The wheel holds `config` under another name, because many projects have a `config` of their own.
PROJECT = "showup.standalone" if find_spec("showup.standalone") else "config"


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", f"{PROJECT}.settings")
    execute_from_command_line(sys.argv)
