import uuid
from datetime import date

import pytest
from playwright.sync_api import expect

from interventions.models import Run
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from risk.models import Training
from scheduling import jobs
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import Batch, Clinic, Job
from scheduling.simulation.world import ZONE
from tests.browser import Administrator, needs_browser, signed_in
from tests.clinic import command, night, send, staff, visit

PAGE = "/admin/interventions/gettingstarted/"


def press(client, button, **form):
    return client.post(f"{PAGE}{button}/", {"key": uuid.uuid4(), **form}, follow=True)


@pytest.mark.usefixtures("clock")
class TestTheButtons:
    @pytest.fixture(autouse=True)
    def administrator(self, client, db, clock, monkeypatch):
        # Each job is then over by the time that its page comes back.
        monkeypatch.setattr(jobs.transaction, "on_commit", lambda send: jobs.run_job(*send.args))
        client.force_login(staff("admin", ADMINISTRATOR))

    def test_nothing_else_starts_during_an_import(self, client):
        Job.objects.create(kind=import_upload.kind, state="running")
        for button in ("train", "run"):
            assert "earlier step is under way" in press(client, button).text
        assert Job.objects.count() == 1

    def test_too_little_data_to_train_is_explained_and_the_night_still_runs(self, client):
        send(visit())
        assert "Training needs" in press(client, "train").text
        night(day=date(2027, 3, 9))
        assert client.get("/admin/").url == PAGE
        assert "Visits scored: 1" in press(client, "run").text
        assert client.get("/admin/").url == "/admin/interventions/workitem/"
        assert Training.objects.get().started_by == Run.objects.latest("date").started_by == "admin"

    def test_a_failed_night_names_the_team(self, client, monkeypatch):
        send(visit())
        monkeypatch.setattr("interventions.nightly.publish", lambda *args: 1 / 0)
        assert "failed for: North (ZeroDivisionError)" in press(client, "run").text

    def test_the_buttons_stay_on_their_lists_for_those_who_may_press_them(self, client):
        send(visit())
        night()
        lists = {"scheduling/batch": "Import a file", "risk/training": "Train now"}
        for url, button in {**lists, "interventions/run": "Run now"}.items():
            assert button in client.get(f"/admin/{url}/").text
        client.force_login(staff("super", SUPERVISOR))
        assert "Run now" not in client.get("/admin/interventions/run/").text
        assert {press(client, name).status_code for name in ("import", "train", "run")} == {403}


@needs_browser
def test_an_administrators_first_set_up(live_server, transactional_db, tmp_path):
    export = tmp_path / "export.csv"
    command("simulate", "--appointments=3000", "--clinics=1", f"--output={export}")
    header, first, *_ = (line.split(",") for line in export.read_text().splitlines())
    name = first[header.index("clinic")]
    staff("admin", ADMINISTRATOR)

    with signed_in(live_server.url, "admin", "pass") as page:
        admin = Administrator(page)
        admin.sees("Five steps")
        admin.meets_no_barrier()

        admin.opens("Add a clinic")
        page.locator("#id_name").fill(name)
        page.get_by_label("Time zone").select_option(ZONE)
        admin.meets_no_barrier()
        page.get_by_role("button", name="Save", exact=True).click()
        admin.sees("1 clinic")

        admin.opens("Import a file")
        admin.meets_no_barrier()
        page.locator("#id_upload").set_input_files(export)
        for button in ("Upload", "Continue", "Continue", "Skip the dry run"):
            page.get_by_role("button", name=button, exact=True).click()
            page.wait_for_load_state()
        admin.presses("Start the import")
        admin.opens("Back to getting started")
        admin.sees("0 rejected")

        admin.presses("Train now")
        admin.sees("is in use")

        admin.opens("how many each team can call")
        admin.opens(name)
        admin.sees("no past scores")
        admin.meets_no_barrier()
        admin.opens("Calling rules")
        page.get_by_label("Outreach from a risk of").fill("1")
        admin.meets_no_barrier()
        page.get_by_role("button", name="Save", exact=True).click()

        page.get_by_role("link", name="Getting started").click()
        admin.presses("Run now")
        admin.sees("Patients listed")
        expect(page.get_by_role("button", name="Run now")).to_be_enabled(timeout=60_000)
        admin.meets_no_barrier()
        admin.opens("Open the worklist")
        expect(page.get_by_role("button", name="Next patient")).to_be_enabled()

        page.get_by_role("link", name="Clinics and teams").click()
        page.get_by_role("link", name="Calling rules").click()
        admin.opens(name)
        calls = page.get_by_role("row", name="Calls a day").get_by_role("cell")
        expect(calls.first).not_to_have_text("0.0")
        page.get_by_label("Outreach from a risk of").fill("100")
        page.get_by_label("Investigate from a rise of").fill("100")
        expect(calls.last).to_have_text("0.0", timeout=30_000)
        admin.meets_no_barrier()

    assert [model.objects.count() for model in (Clinic, Batch, Training, Run)] == [1, 1, 1, 1]
    assert Run.objects.get().outreach > 0
