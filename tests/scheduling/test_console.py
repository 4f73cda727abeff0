from io import StringIO

import pytest
from django.core.management.base import CommandError

from scheduling.console import ShowupCommand


class Terminal(StringIO):
    def isatty(self):
        return True


def test_only_a_yes_typed_at_a_terminal_confirms(monkeypatch):
    def answer(stdin):
        monkeypatch.setattr("sys.stdin", stdin)
        ShowupCommand(stderr=StringIO()).require_yes("Sure?", "Nothing was done.")

    answer(Terminal("Yes\n"))
    with pytest.raises(CommandError, match=r"^Nothing was done\.$"):
        answer(Terminal("y\n"))
    with pytest.raises(CommandError, match="Add --yes"):
        answer(StringIO("yes\n"))
