import gzip
import uuid
from datetime import date

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from interventions.models import Run
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from interventions.setup import uploading
from risk.models import Training
from scheduling import jobs
from scheduling.models import Appointment, Batch, Clinic, Job, Source
from scheduling.models.jobs import UploadPiece
from scheduling.simulation.world import ZONE
from tests.browser import needs_browser, signed_in
from tests.clinic import appointment, at, command, night, send, staff, visit

PAGE = "/admin/interventions/gettingstarted/"
HEADER = "appointment_id,patient_id,clinic,start,status\n"
ROW = "a1,p1,North,2027-03-11 10:00,booked\n"


def press(client, button, **form):
    return client.post(f"{PAGE}{button}/", {"key": uuid.uuid4(), **form}, follow=True)


def upload(client, content, name="diary.csv", **form):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return press(client, "import", upload=file, **{"timezone": "Europe/London"} | form)


@pytest.mark.usefixtures("clock")
class TestTheButtons:
    @pytest.fixture(autouse=True)
    def administrator(self, client, db, clock, monkeypatch):
        # Each job is then over by the time that its page comes back.
        monkeypatch.setattr(jobs.transaction, "on_commit", lambda send: jobs.run_job(*send.args))
        client.force_login(staff("admin", ADMINISTRATOR))

    def test_a_gzipped_file_is_imported_with_its_counts_and_rejected_rows(self, client):
        rows = HEADER.replace("\n", ",colour\n") + ROW + "a2,p2,North,2027-03-11,maybe\n"
        page = upload(client, gzip.compress(rows.replace("d\n", "d,\n").encode()), "d.csv.gz")
        batch = Batch.objects.get()
        assert "Rows: 2. 1 created, 0 updated, 0 unchanged, 1 rejected" in page.text
        assert "Columns not read: colour" in page.text
        assert f"/rejection/?batch={batch.pk}" in page.text
        assert (batch.actor, batch.file_name, batch.is_history) == ("admin", "d.csv.gz", True)
        assert not UploadPiece.objects.exists()

    def test_a_clinic_added_by_hand_keeps_its_zone_and_new_ones_get_the_one_chosen(self, client):
        Clinic.objects.create(name="North", timezone="Europe/Paris")
        upload(client, HEADER + ROW + "a2,p2,South,2027-03-11 10:00,booked\n", country="GB")
        assert appointment().start == at("2027-03-11 10:00", "Europe/Paris")
        assert appointment("a2").start == at("2027-03-11 10:00")
        assert appointment("a2").clinic.country == "GB"

    def test_a_later_file_updates_the_source_that_there_is_and_leaves_its_zone(self, client):
        send(visit())
        upload(client, HEADER + ROW.replace("booked", "cancelled"), timezone="Asia/Tokyo")
        assert (appointment().status, Source.objects.get().timezone) == (
            "cancelled",
            "Europe/London",
        )

    def test_the_sample_is_a_file_that_imports(self, client):
        with open(finders.find("showup/sample-appointments.csv"), "rb") as sample:  # noqa: PTH123
            page = upload(client, sample.read())
        assert "4 created" in page.text
        assert "Columns not read" not in page.text

    @pytest.mark.parametrize(
        ("content", "form", "cause"),
        [
            ("when,what\n1,2\n", {}, "no column named start or status"),
            (b"PK\x03\x04", {}, "damaged or cut short"),
            (gzip.compress(ROW.encode())[:20], {}, "damaged or cut short"),
            ("start,status\n03/04/2027,booked\n", {}, "Choose the date order"),
            (HEADER + ROW, {"profile": "kaggle-vitoria"}, "no column named"),
            (HEADER + ROW, {"profile": "pyproject.toml"}, "Select a valid choice"),
            ("", {}, "file is empty"),
        ],
    )
    def test_a_refused_file_says_why_and_leaves_nothing(self, client, caplog, content, form, cause):
        assert cause in upload(client, content, **form).text
        assert (Batch.objects.count(), UploadPiece.objects.count(), caplog.text) == (0, 0, "")

    def test_the_date_order_can_be_chosen(self, client):
        upload(client, "start,status\n03/04/2027,booked\n", date_order="mdy")
        assert str(Appointment.objects.get().day) == "2027-03-04"

    def test_a_file_over_the_limit_is_turned_away(self, client, monkeypatch):
        monkeypatch.setattr(uploading, "LARGEST_UPLOAD_MB", 1)
        assert "over 1 MB" in upload(client, HEADER + ROW * 30_000).text
        assert not Job.objects.exists()

    def test_nothing_else_starts_during_an_import(self, client):
        Job.objects.create(kind=uploading.import_upload.kind, state="running")
        assert "Another file is being imported" in upload(client, HEADER + ROW).text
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


class Administrator:
    def __init__(self, page):
        self.page = page

    def opens(self, name):
        self.page.locator("#content").get_by_role("link", name=name).first.click()

    def presses(self, name):
        self.page.get_by_role("button", name=name, exact=True).dblclick()

    def sees(self, text):
        expect(self.page.locator("#main")).to_contain_text(text, timeout=120_000)

    def meets_no_barrier(self):
        self.page.wait_for_load_state()
        violations = Axe().run(self.page, context="#content").response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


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
        admin.presses("Start the import")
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
