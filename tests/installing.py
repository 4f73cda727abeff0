"""Showup as its users get it, and the commands that the docs give them."""

import re
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.clinic import ROOT


def build_wheel(folder):
    return zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(folder))))


def blocks_in(page, heading, language):
    """The code under a heading, up to the next one."""
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1].split("\n##")[0]
    return re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
