import csv
import io

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from interventions.calls import Call, record_unlisted_call
from interventions.models import ClinicRules, Run
from interventions.reports import views
from interventions.roles import ADMINISTRATOR, ANALYST, CALLER, FRONT_DESK, SUPERVISOR
from risk.models import Alert
from scheduling.models import AuditEntry, Clinic
from tests.clinic import appointment, night, patient, send, staff, team, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
DASHBOARD, REPORT = "/admin/interventions/dashboard/", "/admin/interventions/monthlyreport/"
CSV = f"{REPORT}csv/"


@pytest.fixture
def diary(clock):
    def seen(id, start, status, **more):
        return visit(id, id, f"{start} 10:00", status, booked_at="2026-01-05", **more)

    send(
        seen("a", "2027-02-02", "no_show", provider="Dr Oak", duration_minutes=90),
        seen("b", "2027-02-02", "attended", provider="Dr Oak", family_name="Quillfeather"),
        seen("c", "2027-02-03", "no_show", provider="=1+1"),
        seen("d", "2027-02-03", "booked"),
        seen("e", "2026-02-03", "attended", provider="Dr Oak"),
        seen("f", "2026-02-03", "no_show", provider="Dr Retired"),
        seen("g", "2027-03-02", "attended"),
        seen("next", "2027-03-12", "booked"),
    )
    send(seen("z", "2027-02-02", "no_show", clinic="<b>South</b>", provider="Dr Elm"), source="emr")


@pytest.fixture
def supervisor(client, diary):
    client.force_login(staff("supervisor", SUPERVISOR))
    return client


def text(response):
    page = BeautifulSoup(response.content, "html.parser").select_one(".su-report")
    return " ".join(page.get_text(" ").split())


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("role", "status"), [(CALLER, 403), (FRONT_DESK, 403), (SUPERVISOR, 200), (ANALYST, 200)]
)
def test_who_may_read_reports(client, diary, role, status):
    client.force_login(staff(role=role))
    for address in (DASHBOARD, REPORT, CSV):
        response = client.get(address)
        assert response.status_code == status
        assert b"Quillfeather" not in response.content


def test_the_dashboard_states_its_definition_and_denominator(supervisor):
    page = text(supervisor.get(DASHBOARD))
    assert "Miss rate 50.0% 2 of 4 visits Unknown outcomes 1" in page
    assert "1 December 2026 to 9 March 2027" in page
    assert "cancelled or moved by the patient at short notice" in page
    assert "no effect of calling" in page
    assert "2 of 3 visits" in text(supervisor.get(DASHBOARD, {"period": "last-month"}))


def test_nothing_of_another_clinic_shows(supervisor):
    south, theirs = Clinic.objects.get(name="<b>South</b>"), night("<b>South</b>").team
    record_unlisted_call(
        patient("z"), [south], Call("reached", {appointment("z"): "move"}), by=staff()
    )
    for address in (DASHBOARD, REPORT, CSV):
        content = supervisor.get(address).content.decode()
        assert not any(name in content for name in ("South", "Dr Elm", ">emr<"))
        for scope in (f"clinic-{south.pk}", f"team-{theirs.pk}"):
            assert supervisor.get(address, {"scope": scope}).status_code == 400
    assert "Calls so far today 0" in text(supervisor.get(DASHBOARD))


def test_a_team_or_a_clinic_can_be_chosen(client, diary):
    send(visit("w", "w", "2027-02-02 10:00", "attended", clinic="West"))
    central = team(name="Central")
    ClinicRules.objects.filter(clinic__name="West").update(team=central)
    client.force_login(staff(role=ADMINISTRATOR))
    south = Clinic.objects.get(name="<b>South</b>")
    for scope, shown in [("", "3 of 6"), (f"team-{central.pk}", "2 of 5")]:
        assert f"{shown} visits" in text(client.get(DASHBOARD, {"scope": scope}))
    page = text(client.get(DASHBOARD, {"scope": f"clinic-{south.pk}"}))
    assert page.startswith("<b>South</b>")
    assert "1 of 1 visits" in page


def test_todays_calls_and_open_follow_ups_are_live(supervisor):
    call = Call("reached", {appointment("next"): "cancel"})
    record_unlisted_call(patient("next"), [], call, by=staff())
    page = text(supervisor.get(DASHBOARD))
    assert "Calls so far today 1 1 reached Open follow-ups 1 0 overdue" in page


def test_late_runs_and_feeds_are_called_out(client, diary, clock):
    user = staff(role=SUPERVISOR)

    def page():
        client.force_login(user)
        return text(client.get(DASHBOARD))

    night()
    assert "Done" in page()
    assert "no up-to-date list" not in page()
    assert "incomplete" not in page()
    Run.objects.update(error="ValueError")
    assert "Failed" in page()
    Run.objects.update(error="")
    clock.move_to("2027-03-12 09:00")
    assert all(words in page() for words in ("Overdue", "no up-to-date list", "from pas is from"))


@pytest.mark.parametrize(
    ("role", "sees"), [(ADMINISTRATOR, True), (ANALYST, False), (SUPERVISOR, False)]
)
def test_alerts_are_for_those_who_may_see_them_and_every_clinic(client, diary, role, sees):
    Alert.objects.create(check_name="Outcomes", message="None at South.", raised_at=timezone.now())
    client.force_login(staff(role=role))
    assert (b"None at South." in client.get(DASHBOARD).content) == sees


def test_a_long_count_shows_its_progress_and_no_figures(supervisor, monkeypatch):
    monkeypatch.setattr(views, "COUNT_FOR_SECONDS", -1)
    *waiting, last = (supervisor.get(DASHBOARD) for _ in range(4))
    assert all("Refresh" in each and "Miss rate" not in text(each) for each in waiting)
    assert "3 of 4 months" in text(waiting[-1])
    assert "Refresh" not in last
    assert "2 of 4 visits" in text(last)


def test_the_report_opens_on_last_month_with_last_years_figure(supervisor):
    page = text(supervisor.get(REPORT))
    assert "Missed visits, February 2027" in page
    assert "Unfinished" not in page
    assert "Total 4 1 3 2 66.7% 1.5 1 0 1 / 2 50.0% +16.7" in page
    assert "and 1 miss with no length" in page


def test_the_file_adds_up_keeps_text_as_text_and_is_audited(supervisor):
    rows = table(supervisor.get(CSV))
    columns = ["level", "provider", "missed", "kept_or_missed", "unknown", "last_year_missed"]
    assert [[row[name] for name in columns] for row in rows] == [
        ["clinic", "", "2", "3", "1", "1"],
        ["provider", "'=1+1", "1", "1", "0", "0"],
        ["provider", "Dr Oak", "1", "2", "0", "0"],
        ["provider", "Dr Retired", "0", "0", "0", "1"],
        ["provider", "No provider named", "0", "0", "1", "0"],
        ["total", "", "2", "3", "1", "1"],
    ]
    assert (rows[0]["miss_rate_percent"], rows[3]["miss_rate_percent"]) == ("66.7", "")
    entry = AuditEntry.objects.get(action="exported")
    assert (entry.actor, entry.what) == ("supervisor", "Monthly report for 2027-02: North")


def test_an_unfinished_month_is_marked(supervisor):
    assert "Its figures stop at 9 March" in text(supervisor.get(REPORT, {"month": "2027-03"}))
    file = supervisor.get(CSV, {"month": "2027-03"})
    assert "2027-03-unfinished.csv" in file["Content-Disposition"]
    assert {(r["month_is_finished"], r["counted_to"]) for r in table(file)} == {
        ("false", "2027-03-09")
    }


def test_a_month_with_no_days_or_no_visits_says_so(client, diary, clock):
    clock.move_to("2027-04-01 09:00")
    client.force_login(staff(role=SUPERVISOR))
    assert "began today" in text(client.get(DASHBOARD, {"period": "this-month"}))
    assert "began today" in text(client.get(REPORT, {"month": "2027-04"}))
    assert "No visits in this month" in text(client.get(REPORT, {"month": "2026-07"}))
    assert [row["visits"] for row in table(client.get(CSV, {"month": "2027-04"}))] == ["0"]


@pytest.mark.parametrize(
    "address", [f"{DASHBOARD}?period=ever", f"{REPORT}?month=2027-04", f"{CSV}?month=0000-13"]
)
def test_a_bad_choice_is_explained(supervisor, address):
    response = supervisor.get(address)
    assert response.status_code == 400
    assert "Choose one of the" in text(response)


def test_an_empty_system_says_what_comes_next(client):
    client.force_login(staff(role=ADMINISTRATOR))
    for address in (DASHBOARD, REPORT):
        assert "once appointments have been imported" in text(client.get(address))


@pytest.mark.parametrize("address", [DASHBOARD, REPORT])
def test_queries_do_not_grow_with_clinics(client, diary, address):
    client.force_login(staff(role=ADMINISTRATOR))

    def queries():
        night()
        client.get(address)
        with CaptureQueriesContext(connection) as made:
            client.get(address)
        return len(made)

    before = queries()
    send(*(visit(n, n, "2027-02-02 10:00", "attended", clinic=n, provider=n) for n in "hijkl"))
    assert queries() == before
