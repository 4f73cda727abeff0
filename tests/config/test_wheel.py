import subprocess
import sys
from pathlib import PurePath

import pytest
from django.apps import apps

from tests.clinic import ROOT
from tests.installing import build_wheel
from tests.processes import environment

PACKAGES = {app.name.partition(".")[0] for app in apps.get_app_configs()} & {
    folder.name for folder in ROOT.iterdir()
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    with build_wheel(tmp_path_factory.mktemp("dist")) as built:
        yield built


def files_in(package):
    found = (path for path in (ROOT / package).rglob("*") if path.is_file())
    return {str(path.relative_to(ROOT)) for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_file_of_every_app_and_no_package_called_config(wheel):
    wanted = {name for package in PACKAGES for name in files_in(package)}
    wanted |= {name.replace("config", "showup/standalone", 1) for name in files_in("config")}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
    assert {PurePath(name).suffix for name in wanted} >= {".html", ".css", ".js", ".mo", ".toml"}
    assert any(name.endswith("licenses/LICENSE") for name in wheel.namelist())


def test_the_image_takes_every_app():
    taken = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    assert taken >= {*PACKAGES, "config", "manage.py"}


@pytest.mark.slow
def test_the_installed_command_has_its_own_settings(wheel, tmp_path):
    wheel.extractall(tmp_path)
    script = "from django.conf import settings; print(settings.SETTINGS_MODULE)"
    script += "; from django.core.management import call_command; call_command('check')"
    command = [sys.executable, "-m", "showup", "shell", "-v0", "-c", script]
    env = environment(DATA_DIR=tmp_path / "var")
    assert subprocess.check_output(command, cwd=tmp_path, env=env, text=True).splitlines() == [
        "showup.standalone.settings",
        "System check identified no issues (0 silenced).",
    ]
