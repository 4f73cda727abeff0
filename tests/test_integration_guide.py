"""Follows docs/integration.md against a live server, and checks each answer that it shows."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from interventions.models import WorkItem
from tests.clinic import ROOT, command
from tests.processes import environment

BLOCK = re.compile(r"^```sh\n(.*?)```\n(?:\n```(json|text)\n(.*?)```)?", re.DOTALL | re.MULTILINE)
MANAGE = re.compile(r"^(?:(\w+)=\$\()?python manage\.py (.*?)\)?\n", re.MULTILINE)


def as_far_as_shown(answer, shown):
    if isinstance(shown, dict):
        return {name: as_far_as_shown(answer.get(name), part) for name, part in shown.items()}
    if isinstance(shown, list):
        return [as_far_as_shown(*pair) for pair in zip(answer, shown, strict=True)]
    return answer


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.usefixtures("clock")
def test_every_example_gives_the_answer_shown(live_server):
    guide = (ROOT / "docs" / "integration.md").read_text()
    variables, checked = {"SHOWUP": live_server.url, "DAY": "2027-03-11", "no_proxy": "*"}, 0
    for script, kind, shown in BLOCK.findall(guide):
        # These run here, where the test's database is.
        for name, arguments in MANAGE.findall(script):
            variables[name or "_"] = command(*shlex.split(arguments)).strip()
        if "curl" not in script:
            continue
        if item := WorkItem.objects.first():
            variables |= {"TEAM": item.team_id, "ITEM": item.pk}
        shell = ["bash", "-euc", MANAGE.sub("", script)]
        answer = subprocess.check_output(shell, env=environment(**variables), text=True)
        if kind == "json":
            expected = json.loads(shown)
            assert as_far_as_shown(json.loads(answer), expected) == expected, answer
        else:
            assert shown.strip() in answer.splitlines()
        checked += 1
    assert checked == guide.count("\ncurl ")
