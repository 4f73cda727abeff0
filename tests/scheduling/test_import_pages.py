import csv
import io
from uuid import uuid4

import pytest
from django.test import Client
from django.urls import reverse

from interventions.roles import ADMINISTRATOR
from scheduling.kinds import PATIENTS
from scheduling.models import AuditEntry, Rejection, Source
from scheduling.rejections import causes_of
from tests.admin_forms import submit
from tests.clinic import appointment, at, command, exported, patient, send, staff, visit
from tests.feeds import batch_of, run_waiting_jobs, write_csv

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
PAST = "2027-03-03 10:00"


@pytest.fixture
def browser():
    client = Client()
    client.force_login(staff("ada", ADMINISTRATOR))
    return client


def address(page, *args):
    return reverse(f"admin:scheduling_{page}", args=args)


@pytest.mark.parametrize(
    ("check", "row"),
    [
        ("booked_after_visit", {"start": PAST, "status": "attended", "booked_at": "2027-03-04"}),
        ("changed_before_booking", {"status": "cancelled", "changed_at": "2027-01-03"}),
        ("dated_in_future", {"updated_at": "2072-03-01"}),
        ("outcome_in_future", {"status": "no_show"}),
        ("too_far_ahead", {"start": "2072-03-11 10:00"}),
        ("born_after_visit", {"birth_date": "2027-03-12"}),
        ("impossible_age", {"birth_date": "1900-01-01"}),
        ("impossible_age", {"age": "125"}),
        ("repeated_row", {"appointment_id": "a0", "patient_id": "p0"}),
        ("double_booking", {"patient_id": "p0"}),
        ("no_outcome", {"start": PAST}),
    ],
)
def test_each_check_doubts_its_row_and_no_other(check, row):
    receipt = send(visit("a0", "p0", birth_date="1912-02-29"), visit() | row, dry_run=True)
    assert receipt.quality == {check: {"rows": 1, "lines": [2]}}


def test_a_log_a_rebooking_and_a_walk_in_raise_no_doubt():
    receipt = send(
        visit(start=PAST),
        visit(start=PAST, status="attended"),
        visit("a2", status="cancelled"),
        visit("a3"),
        visit("a4", "p2", PAST, "attended", booked_at="2027-03-03 10:05", birth_date="2027-03-03"),
    )
    assert receipt.quality == {}


def test_a_file_of_patients_is_checked_too():
    rows = [
        {"patient_id": n, "birth_date": born} for n, born in enumerate(["2030-01-01", "1890-01-01"])
    ]
    assert list(send(*rows, kind=PATIENTS).quality) == ["born_in_future", "impossible_age"]


def test_the_command_and_the_page_give_the_summary(browser, tmp_path):
    path = write_csv(tmp_path / "a.csv", [visit(f"a{n}", f"p{n}", PAST) for n in range(12)])
    answer = command("import_appointments", path, "--json")
    assert answer["quality"] == {"no_outcome": {"rows": 12, "lines": list(range(2, 7))}}
    assert (
        "Past visit with no outcome" in browser.get(address("batch_change", answer["import"])).text
    )


def test_causes_are_grouped_without_their_values():
    batch = batch_of(send(visit(start="Nia"), visit("a2", age="x"), visit("a3", start="later")))
    commonest, other = causes_of(batch)
    assert (commonest.rows, commonest.lines, other.lines) == (2, [1, 3], [2])
    assert commonest.text.startswith("start “…” is not a date")


def test_rejected_rows_can_be_fixed_and_sent_again_with_no_profile(browser, tmp_path):
    good = visit("a0", start="25/03/2027 09:00")
    bad = visit(start="04/03/2027 2:30 PM", status="2", age="old", family_name="=cmd()")
    how = {"reading": {"statuses": {"2": "cancelled_by_patient"}}, "zone": "America/New_York"}
    batch = send(good, bad, extracted_at=at("2027-03-10 05:00"), **how).batch_id

    text = browser.get(address("batch_rejected", batch)).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["family_name"], row["rejected_line"]) == ("'=cmd()", "2")
    assert row["rejected_because"].startswith("age “old”")
    entry = AuditEntry.objects.get(action="exported")
    assert (entry.actor, entry.patients.get()) == ("ada", patient())

    fixed = write_csv(tmp_path / "fixed.csv", [row | {"age": "80"}])
    assert command("import_appointments", fixed, "--source", "pas", "--json")["created"] == 1
    held = exported()["a1"]
    assert (held["start"], held["status"], held["changed_by"], held["updated_at"]) == (
        *("2027-03-04T14:30:00-05:00", "cancelled", "patient", "2027-03-10T00:00:00-05:00"),
    )
    assert patient().family_name == "=cmd()"


def test_undoing_from_the_page_first_says_what_will_change(browser):
    batch = send(visit(), visit("a2", "p2")).batch_id
    send(visit("a2", "p2"))
    confirmation = browser.get(address("batch_undo", batch)).text
    assert "Appointments removed" in confirmation
    assert "<strong>Appointments:</strong> a2" in confirmation
    assert len(exported()) == 2

    browser.post(address("batch_undo", batch), {"key": uuid4()})
    run_waiting_jobs()
    assert list(exported()) == ["a2"]
    assert "ada undid this import" in browser.get(address("batch_change", batch)).text


def test_what_undoing_a_large_import_would_change_is_worked_out_in_the_background(
    browser, monkeypatch
):
    monkeypatch.setattr("scheduling.admin.import_pages.MOST_ROWS_AT_ONCE", 1)
    page = address("batch_undo", send(visit(), visit("a2", "p2")).batch_id)
    waiting = browser.get(page).text
    assert ("<progress" in waiting, "Undo the import" in waiting) == (True, False)
    run_waiting_jobs()
    ready = browser.get(page)
    assert ready.context["summary"].counts["appointments_removed"] == len(exported()) == 2
    assert ("<progress" in ready.text, "Undo the import" in ready.text) == (False, True)


def test_statuses_are_mapped_or_dismissed_on_the_page(browser):
    send(visit(status="<b>X</b>"), visit("a2", status="Y"), visit("a3", status="Z"))
    page = browser.get(address("heldrow_changelist"))
    assert "&lt;b&gt;X" in page.text
    (form,) = page.context["forms"]
    chosen = dict(zip((field.html_name for field in form), ["booked", "dismiss", ""], strict=True))
    browser.post(address("heldrow_meanings", form.source.pk), chosen)
    run_waiting_jobs()
    assert (list(exported()), Source.objects.get().statuses) == (["a1"], {"<b>X</b>": "booked"})
    assert Rejection.objects.waiting().get().unknown_status == "Z"


def test_a_row_at_odds_is_accepted_on_the_page(browser):
    send(visit(status="cancelled"))
    send(visit())
    assert "erase the outcome" in browser.get(address("heldrow_changelist")).text
    ticked = {"rows": Rejection.objects.get().pk, "decision": "accept"}
    browser.post(address("heldrow_settle"), ticked)
    run_waiting_jobs()
    assert appointment().status == "booked"
    assert patient() in AuditEntry.objects.get(what="Held rows accepted: 1").patients.all()


def test_editing_the_sources_map_replays_too(browser):
    send(visit(status="XYZ"))
    submit(browser, address("source_change", Source.objects.get().pk), statuses='{"xyz": "booked"}')
    run_waiting_jobs()
    assert appointment().status == "booked"
