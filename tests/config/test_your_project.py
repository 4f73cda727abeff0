"""Follows docs/your-project.md, away from the checkout and with the wheel's files."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests
from bs4 import BeautifulSoup

from tests.installing import blocks_in, build_wheel
from tests.processes import environment, free_port, is_listening, running, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")]
HOSPITAL = Path(__file__).parent / "hospital"
START, FILL, ASK = blocks_in("your-project.md", "The recipe", "sh")
EMAIL, PASSWORD = "pat@example.org", "a password for tests"


class Project:
    def __init__(self, folder, name):
        build_wheel(folder).extractall(folder / "installed")
        self.folder, self.name, self.port = folder / "project", name, free_port()
        self.folder.mkdir()
        self.env = environment(PYTHONPATH=folder / "installed", no_proxy="*")
        self.env |= {"DJANGO_SUPERUSER_USERNAME": EMAIL, "DJANGO_SUPERUSER_EMAIL": EMAIL}
        self.env |= {"DJANGO_SUPERUSER_PASSWORD": PASSWORD}
        self.web = requests.Session()
        self.web.trust_env = False
        self.run(START.replace("hospital", name))

    def run(self, script):
        shell = ["bash", "-euc", script.replace("8000", str(self.port))]
        return subprocess.check_output(shell, cwd=self.folder, env=self.env, text=True)

    def append(self, file, text):
        with (self.folder / self.name / file).open("a") as module:
            module.write(text)

    def add_showup(self, heading):
        for block in blocks_in("your-project.md", heading, "python"):
            self.append(re.match(r"# hospital/(.*)", block)[1], block)

    def fill(self):
        script = FILL.replace("createsuperuser", "createsuperuser --no-input")
        script = script.replace("python manage.py runserver 8000 &", 'echo "$KEY"')
        self.env["KEY"] = self.run(script).split()[-1]

    @contextmanager
    def serving(self):
        server = ["python", "manage.py", "runserver", str(self.port), "--noreload"]
        with running(server, cwd=self.folder, env=self.env) as process:
            wait_for(lambda: is_listening(self.port) or process.poll())
            yield self.post("/admin/login/?next=/admin/", username=EMAIL, password=PASSWORD)

    def url(self, path):
        return urljoin(f"http://127.0.0.1:{self.port}", path)

    def get(self, path):
        answer = self.web.get(self.url(path))
        assert answer.status_code == 200, (path, answer.text[:500])
        return answer

    def page(self, path):
        return BeautifulSoup(self.get(path).text, "html.parser")

    def post(self, path, **form):
        hidden = {f["name"]: f.get("value") for f in self.page(path).select("[type=hidden][name]")}
        answer = self.web.post(self.url(path), hidden | form)
        assert answer.status_code == 200, answer.text[:500]
        return answer

    def api(self, path, body=None):
        key = {"Authorization": f"Bearer {self.env['KEY']}"}
        url = self.url(f"/showup/api/v1/{path}")
        return self.web.request("POST" if body else "GET", url, json=body, headers=key)


def works_through_page_and_api(project):
    [listed] = json.loads(project.run(ASK))["results"]
    items = project.api(f"worklists/{listed['team']}/").json()["items"]
    worklist = project.page("/admin/interventions/workitem/")
    assert len(worklist.select(".su-list tbody tr")) == len(items) > 0
    project.get(worklist.select_one("a.su-name")["href"])
    for asset in worklist.select("link[href], script[src]"):
        project.get(asset.get("href") or asset["src"])
    menu = {link["href"] for link in worklist.select("#nav-sidebar-apps a[href^='/admin/']")}
    assert len(menu) > 15
    for link in menu:
        project.get(link)
    claimed = project.api(f"work-items/{items[0]['work_item']}/claim/", {"caller": "Sam"})
    assert claimed.status_code == 200, claimed.text
    assert project.api("nothing/").json()["code"] == "not_found"
    assert "/showup/api/v1/worklists/" in project.api("schema/").json()["paths"]
    return menu


def test_a_fresh_project(tmp_path):
    project = Project(tmp_path, "hospital")
    project.add_showup("The recipe")
    project.fill()
    project.run("python manage.py check --fail-level WARNING && python manage.py catch_up")
    with project.serving():
        assert "/admin/auth/group/" in works_through_page_and_api(project)
        passwords = {"password1": PASSWORD, "password2": PASSWORD}
        assert "/change/" in project.post("/admin/auth/user/add/", username="sam", **passwords).url


def test_a_project_called_config_with_its_own_accounts_admin_pages_and_api(tmp_path):
    project = Project(tmp_path, "config")
    shutil.copytree(HOSPITAL / "accounts", project.folder / "accounts")
    for name in ("settings", "urls"):
        project.append(f"{name}.py", (HOSPITAL / f"{name}.txt").read_text())
    project.add_showup("The recipe")
    made = project.run("python manage.py makemigrations accounts scheduling risk interventions")
    assert re.findall(r"Migrations for '(\w+)'", made) == ["accounts"]
    project.fill()
    with project.serving():
        assert "/admin/accounts/ward/" in works_through_page_and_api(project)
        assert project.page("/admin/accounts/ward/").select("a[href$='/ward/add/']")
        assert "Maple" in project.post("/admin/accounts/ward/add/", name="Maple").text

        assert project.get("/api/v1/wards/").json() == {"version": "7"}
        assert "html" in project.web.get(project.url("/api/v1/none/")).headers["Content-Type"]
        theirs, ours = project.get("/api/schema/").json(), project.api("schema/").json()
        assert (theirs["info"]["title"], ours["info"]["title"]) == ("Hospital", "Showup")
        assert not any(path.startswith("/showup/") for path in theirs["paths"])
        assert all(path.startswith("/showup/") for path in ours["paths"])

        project.web.cookies.clear()
        patients_page = project.web.get(project.url("/showup/v/unknown"), allow_redirects=False)
        assert "self-service.css" in patients_page.text


def test_a_project_with_every_optional_part(tmp_path):
    project = Project(tmp_path, "hospital")
    project.add_showup("The optional parts")
    project.run("python manage.py migrate && python manage.py createsuperuser --no-input")
    with project.serving() as after_login:
        assert "/admin/two-factor/set-up/" in after_login.url
        assert after_login.headers["X-Request-ID"]
        assert project.get("/readyz").text == "ok"
