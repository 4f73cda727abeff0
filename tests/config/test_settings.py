import runpy
import subprocess
import sys

import pytest

from config.embedded import secret_keys
from tests.clinic import ROOT
from tests.processes import environment


def manage(*args, **settings):
    command = [sys.executable, ROOT / "manage.py", *args]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True)


def test_with_no_settings_data_and_secret_are_private_and_kept(tmp_path):
    data = tmp_path / "var"
    assert "Run `migrate` first" in manage("nightly", DATA_DIR=data).stderr
    key = (data / "secret_key").read_text()
    shown = manage("diffsettings", "--all", DATA_DIR=data).stdout
    assert key in shown
    assert "DEBUG = False" in shown
    assert all(path.stat().st_mode & 0o077 == 0 for path in (data, *data.iterdir()))


def test_a_given_key_replaces_the_stored_one_without_losing_it(tmp_path):
    assert secret_keys(tmp_path, "given") == ["given"]
    (made,) = secret_keys(tmp_path, "")
    assert secret_keys(tmp_path, "given") == ["given", made]


@pytest.mark.parametrize("missing", ["SECRET_KEY", "ALLOWED_HOSTS"])
def test_production_has_no_default_secret_or_host(missing):
    settings = {
        "DATABASE_URL": "postgres:///x",
        "SECRET_KEY": "x",
        "ALLOWED_HOSTS": "x",
        missing: "",
    }
    assert f"set {missing} too" in manage("check", **settings).stderr


PRODUCTION = {
    "DATABASE_URL": "postgres:///x",
    "SECRET_KEY": "0123456789abcdef" * 4,
    "ALLOWED_HOSTS": "showup.example.org",
}


def test_production_passes_the_deployment_checks_with_none_silenced():
    settings = PRODUCTION | {"REDIS_URL": "redis://redis"}
    checked = manage("check", "--deploy", "--fail-level=WARNING", **settings)
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr


@pytest.mark.parametrize(("given", "is_required"), [("", True), ("ys", True), ("No", False)])
def test_in_production_only_a_clear_no_makes_two_factor_optional(monkeypatch, given, is_required):
    for name, value in (PRODUCTION | {"REQUIRE_TWO_FACTOR": given}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delitem(sys.modules, "config.settings")
    assert runpy.run_module("config.settings")["REQUIRE_TWO_FACTOR"] is is_required
