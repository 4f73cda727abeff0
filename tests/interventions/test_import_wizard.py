import gzip
import uuid
from types import SimpleNamespace

import pytest
from django.contrib.staticfiles import finders
from django.core.files.uploadedfile import SimpleUploadedFile

from interventions.roles import ADMINISTRATOR
from interventions.tasks import tick
from scheduling import jobs
from scheduling.imports import limits, uploads
from scheduling.imports.profiles import load_profile
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import (
    Appointment,
    AuditEntry,
    Batch,
    Clinic,
    ImportProfile,
    Job,
    Source,
    Upload,
)
from scheduling.models.uploads import UploadPiece
from tests.browser import Administrator, needs_browser, signed_in
from tests.clinic import ZONE, appointment, at, command, exported, patient, send, staff, visit
from tests.files import workbook

START = "/admin/interventions/gettingstarted/import/"
PLAIN = "appointment_id,patient_id,clinic,start,status\na1,p1,North,2027-03-11 10:00,booked\n"
THEIRS = """Diary for March
Ref;MRN;Site;Slot;Day;Code;Email;Needs transport
a1;007;North;2:30 PM;03/04/2026;NS;a@example.org;Y
a2;008;North;9:00 AM;05/04/2026;SN;b@example.org;N
"""


class Wizard:
    """Fills in each page as a browser would: what is shown, with some changes."""

    def __init__(self, client):
        self.client = client

    def uploads(self, content, name="diary.csv", **form):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        form = {"upload": file, "kind": "appointments", "timezone": ZONE} | form
        self.page = self.client.post(START, form, follow=True)
        return self

    def opens(self, step):
        self.page = self.client.get(f"{START}{Upload.objects.get().pk}/{step}", follow=True)
        return self

    @property
    def shown(self):
        return {field.label: field.value() or "" for field in self.page.context["form"]}

    def goes_on(self, by_label=None, **by_name):
        form = {
            field.name: (by_label or {}).get(field.label, field.value()) or ""
            for field in self.page.context["form"]
        }
        form |= {"key": uuid.uuid4(), **by_name}
        self.page = self.client.post(self.page.request["PATH_INFO"], form, follow=True)
        return self

    def finishes(self):
        for _ in range(4):
            if "form" in self.page.context:
                self.goes_on()
        return self


@pytest.fixture
def wizard(client, db, clock, monkeypatch):
    # Each job is then over by the time that its page comes back.
    run_here = SimpleNamespace(
        atomic=jobs.transaction.atomic, on_commit=lambda send: jobs.run_job(*send.args)
    )
    monkeypatch.setattr(jobs, "transaction", run_here)
    client.force_login(staff("admin", ADMINISTRATOR))
    return Wizard(client)


def test_a_strange_file_is_mapped_tried_imported_and_its_profile_serves_the_command(
    wizard, tmp_path
):
    wizard.uploads(THEIRS)
    assert (wizard.shown["Site"], wizard.shown["Code"]) == ("clinic", "")
    assert wizard.shown["MRN"] == "patient_id+record_number"
    assert "Choose the column to read as “Status”" in wizard.goes_on().page.text

    chosen = {"Ref": "appointment_id", "Slot": "start", "Code": "status", "Email": ""}
    wizard.goes_on(chosen | {"Needs transport": "extra_needs_transport"})
    wizard.goes_on({"NS": "no_show", "SN": "attended"})
    assert "could have the day or the month first" in wizard.page.text
    assert "4 Mar 2026, 14:30" in wizard.goes_on(date_order="mdy", apply="").page.text

    wizard.goes_on(dry_run="")
    assert wizard.page.context["upload"].dry_run["counts"]["created"] == 2
    assert not (Appointment.objects.exists())
    assert not (Batch.objects.exists())

    wizard.goes_on(name="pas-diary")
    batch = Batch.objects.get()
    assert f"/batch/{batch.pk}/change/" in wizard.page.text
    assert (batch.actor, batch.file_name, batch.is_history) == ("admin", "diary.csv", True)
    assert exported()["a1"] == {
        "appointment_id": "a1",
        "patient_id": "007",
        "record_number": "007",
        "clinic": "North",
        "start": "2026-03-04T14:30:00+00:00",
        "status": "no_show",
        "extra_needs_transport": "Y",
    }
    assert not (Upload.objects.exists())
    assert not (UploadPiece.objects.exists())

    file, toml = tmp_path / "next.csv", tmp_path / "downloaded.toml"
    file.write_text(THEIRS)
    stored = ImportProfile.objects.get()
    toml.write_text(wizard.client.get(f"/admin/scheduling/importprofile/{stored.pk}/toml/").text)
    for profile in ("pas-diary", toml):
        assert (
            command("import_appointments", file, "--profile", profile, "--json")["unchanged"] == 2
        )
    assert "email" not in exported()["a1"]


def test_a_saved_profile_is_a_starting_point_that_comes_out_as_it_went_in(wizard):
    wizard.uploads(PLAIN.replace("booked", "B")).goes_on().goes_on({"B": "booked"}).goes_on()
    wizard.goes_on(name="ours", save="")
    before = load_profile("ours")
    assert before.statuses == {"B": "booked"}
    wizard.uploads(PLAIN, profile="ours").finishes()
    assert load_profile("ours") == before
    assert AuditEntry.objects.filter(what="Import profile: ours").count() == 1


@pytest.mark.parametrize(("name", "cause"), [("theirs", "Another profile"), ("nhs", "built-in")])
def test_saving_never_replaces_another_profile(wizard, name, cause):
    ImportProfile.objects.create(name="theirs", text="version = 1")
    assert cause in wizard.uploads(PLAIN).goes_on().goes_on().goes_on().goes_on(name=name).page.text
    assert (ImportProfile.objects.get().text, Batch.objects.count()) == ("version = 1", 0)


def test_a_guess_that_was_turned_down_stays_down_and_a_clear_date_order_is_kept(wizard):
    wizard.uploads("MRN,start,status\n7,13/04/2026,booked\n").goes_on({"MRN": "record_number"})
    assert wizard.opens("").shown["MRN"] == "record_number"
    wizard.goes_on().goes_on().goes_on().goes_on(name="ours", save="")
    assert load_profile("ours").date_order == "dmy"
    assert "this file lacks: MRN" in wizard.uploads(PLAIN, profile="ours").page.text


def test_a_vendors_status_map_is_suggested_by_its_headers(wizard):
    wizard.uploads("PAT_ENC_CSN_ID,APPT_DTTM,APPT_STATUS_C\n1,2027-03-01 09:00,4\n").goes_on()
    assert wizard.shown["Built-in status map"] == "epic-clarity"
    wizard.finishes()
    assert appointment("1").status == "no_show"


def test_the_dry_run_finds_statuses_beyond_the_first_rows_and_a_change_voids_it(
    wizard, monkeypatch
):
    monkeypatch.setattr(uploads, "SAMPLE_ROWS", 1)
    wizard.uploads(PLAIN + "a2,p2,North,2027-03-01 10:00,ZZ\n").goes_on()
    assert "ZZ" not in wizard.shown
    assert "would be held" in wizard.goes_on().goes_on(dry_run="").page.text
    wizard.opens("statuses/").goes_on({"ZZ": "no_show"})
    assert "no dry run with these settings" in wizard.goes_on().page.text
    wizard.finishes()
    assert appointment("a2").status == "no_show"


def test_a_refused_import_keeps_the_file_for_its_settings_to_be_put_right(wizard):
    wizard.uploads("start,status\n03/04/2027,booked\n").finishes()
    assert "Choose the date order" in wizard.page.text
    wizard.opens("preview/").goes_on(date_order="mdy").finishes()
    assert str(Appointment.objects.get().day) == "2027-03-04"


def test_a_file_of_patients_has_no_statuses_and_another_sheet_can_be_chosen(wizard):
    sheets = {
        "Old": [["Patient ID", "Surname"], ["p1", "Old"]],
        "New": [["ID", "Surname"], ["p1", "New"]],
    }
    wizard.uploads(workbook(sheets), "people.xlsx", kind="patients").goes_on(sheet="New")
    assert "Check how the rows will be read" in wizard.goes_on().page.text
    wizard.finishes()
    assert patient().family_name == "New"


def test_a_clinic_added_by_hand_keeps_its_zone_and_new_ones_get_the_one_chosen(wizard):
    Clinic.objects.create(name="North", timezone="Europe/Paris")
    content = gzip.compress(f"{PLAIN}a2,p2,South,2027-03-11 10:00,booked\n".encode())
    wizard.uploads(content, "diary.csv.gz").goes_on().goes_on().goes_on(country="GB").finishes()
    assert appointment().start == at("2027-03-11 10:00", "Europe/Paris")
    assert appointment("a2").start == at("2027-03-11 10:00")
    assert appointment("a2").clinic.country == "GB"


def test_a_later_file_updates_the_source_that_there_is_and_leaves_its_zone(wizard):
    send(visit())
    wizard.uploads(PLAIN.replace("booked", "cancelled"), timezone="Asia/Tokyo").finishes()
    assert (appointment().status, Source.objects.get().timezone) == ("cancelled", ZONE)
    assert AuditEntry.objects.filter(what__startswith="Rows of a file", patient_count=1).exists()


def test_the_sample_is_a_file_that_imports(wizard):
    with open(finders.find("showup/sample-appointments.csv"), "rb") as sample:  # noqa: PTH123
        assert all(wizard.uploads(sample.read()).shown.values())
    assert wizard.finishes().page.context["batch"].created == 4


@pytest.mark.parametrize(
    ("content", "form", "cause"),
    [
        (b"PK\x03\x04", {}, "damaged or cut short"),
        ("start,status\n", {}, "no rows"),
        (PLAIN, {"profile": "pyproject.toml"}, "Select a valid choice"),
        (PLAIN, {"profile": "nhs-hes-outpatients", "kind": "events"}, "not of events"),
        (PLAIN * 15_000, {}, "over 1 MB"),
    ],
    ids=["damaged", "no rows", "a path", "another kind", "too large"],
)
def test_a_refused_file_says_why_and_leaves_nothing(wizard, monkeypatch, content, form, cause):
    monkeypatch.setattr(limits, "LARGEST_UPLOAD_MB", 1)
    assert cause in wizard.uploads(content, **form).page.text
    assert not (Upload.objects.exists())
    assert not (Source.objects.exists())


def test_a_file_is_deleted_when_it_is_discarded_or_abandoned(wizard, clock):
    wizard.uploads(PLAIN)
    wizard.client.post(f"{START}{Upload.objects.get().pk}/discard/")
    assert not UploadPiece.objects.exists()

    wizard.uploads(PLAIN)
    for minutes, remains in ((179, True), (2, False)):
        clock.advance(minutes=minutes)
        tick()
        assert UploadPiece.objects.exists() is remains


def test_nobody_else_sees_a_file(wizard):
    wizard.uploads(PLAIN)
    wizard.client.force_login(staff("other", ADMINISTRATOR))
    for step in ("", "statuses/", "preview/", "dry-run/"):
        assert "no longer here" in wizard.opens(step).page.text
        assert "diary.csv" not in wizard.page.text


def test_a_file_waits_for_another_import_and_a_second_click_imports_nothing_more(wizard):
    other = Job.objects.create(kind=import_upload.kind, state="running")
    assert "Another file is being imported" in wizard.uploads(PLAIN).finishes().page.text
    other.delete()
    last_page = wizard.page
    wizard.goes_on().page = last_page
    assert wizard.goes_on().page.context["batch"] == Batch.objects.get()


def test_a_stored_profile_can_be_edited_but_not_broken(wizard):
    stored = ImportProfile.objects.create(name="ours", text="version = 1")
    page = f"/admin/scheduling/importprofile/{stored.pk}/change/"
    assert "not a time zone" in wizard.client.post(page, {"text": 'timezone = "Mars"'}).text
    wizard.client.post(page, {"text": 'date_order = "mdy"'})
    assert load_profile("ours").date_order == "mdy"


@needs_browser
def test_an_administrator_imports_their_systems_export(live_server, transactional_db, tmp_path):
    (export := tmp_path / "diary.csv").write_text(THEIRS + "a3;009;North;noon;13/04/2026;NS;;N\n")
    staff("admin", ADMINISTRATOR)

    with signed_in(live_server.url, "admin", "pass") as page:
        admin = Administrator(page)

        def goes_on(button, to):
            admin.meets_no_barrier()
            page.get_by_role("button", name=button, exact=True).click()
            admin.sees(to)

        page.get_by_role("link", name="Getting started").click()
        admin.opens("Import a file")
        page.locator("#id_upload").set_input_files(export)
        page.get_by_label("Time zone of new clinics").select_option(ZONE)
        goes_on("Upload", "Say what each column is")
        for header, column in {"Ref": "Appointment id", "Slot": "Start", "Code": "Status"}.items():
            page.get_by_label(header, exact=True).select_option(label=column)
        goes_on("Continue", "Not known")
        page.get_by_label("NS", exact=True).select_option(label="No-show")
        page.get_by_label("SN", exact=True).select_option(label="Attended")
        goes_on("Continue", "3 Apr 2026, 14:30")
        goes_on("Start the dry run", "Why it would be rejected")
        page.get_by_label("Save the mapping as a profile").fill("diary")
        goes_on("Start the import", "our copy of the file is deleted")
        admin.meets_no_barrier()
        admin.opens("Open this import")
        admin.sees("diary.csv")

    assert Batch.objects.values_list("created", "rejected").get() == (2, 1)
    assert load_profile("diary").columns["start"] == ["Day", "Slot"]
