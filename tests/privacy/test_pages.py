import pytest
from django.test import Client

from interventions.roles import SUPERVISOR
from privacy.models import Erasure, Retention
from scheduling.models import Appointment, AuditEntry, Patient, Source
from tests.clinic import patient, results, send, staff, visit
from tests.privacy.planting import HERS, ZELDA
from tests.privacy.searching import places_with

REQUESTS, RETENTION = "/admin/privacy/erasure/", "/admin/privacy/retention/"
PERIODS = {"score_months": 36, "rejection_days": 90, "file_days": 30}


@pytest.fixture
def her_page():
    send(visit("zq-visit", "zq-id", **ZELDA))
    return f"{REQUESTS}patient/{patient('zq-id').pk}/"


def test_finding_and_exporting_her_are_audited(administrator, her_page):
    assert her_page in administrator.post(REQUESTS, {"query": "zqorn"}).text
    download = administrator.post(f"{her_page}export/", {"format": "json"})
    assert download.json()["tables"]["scheduling.Patient"][0]["family_name"] == "Zqornby"
    assert "Zq" not in download["Content-Disposition"]
    assert administrator.post(f"{her_page}export/", {"format": "exe"}).status_code == 400
    about_her = AuditEntry.objects.filter(patients=patient("zq-id")).order_by("pk")
    assert [entry.action for entry in about_her] == ["viewed", "exported"]


def test_she_is_erased_only_once_her_id_has_been_typed(administrator, her_page):
    administrator.post("/admin/interventions/patientsearch/", {"q": "Zqornby"})
    assert "send no reminder: 1." in administrator.get(f"{her_page}erase/").text
    assert "not this patient" in administrator.post(f"{her_page}erase/", {"typed": "yes"}).text
    assert Patient.objects.exists()
    done = administrator.post(f"{her_page}erase/", {"typed": "zq-id"}, follow=True)
    assert f"Note the number {Erasure.objects.get(erased_by='ada').pk}" in done.text
    assert places_with(HERS) == set()
    assert administrator.post(f"{her_page}erase/", {"typed": "zq-id"}).status_code == 404

    asked = {"source": Source.objects.get().pk, "id": "nobody"}
    assert "No erased patient" in administrator.post(f"{REQUESTS}readmit/", asked).text
    back = administrator.post(f"{REQUESTS}readmit/", asked | {"id": "zq-id"}, follow=True)
    assert "Let back in by ada" in back.text
    assert results(send(visit("zq-visit", "zq-id"))) == ["created"]


def test_a_supervisor_can_do_none_of_it(her_page):
    browser = Client()
    browser.force_login(staff("sue", SUPERVISOR))
    for address in (REQUESTS, f"{her_page}export/", f"{her_page}erase/", RETENTION):
        assert browser.post(address, {"typed": "zq-id", "format": "json"}).status_code == 403


def test_a_period_is_saved_only_after_the_page_has_shown_what_it_deletes(administrator):
    send(visit("old", start="2024-01-10 10:00", status="attended", booked_at="2024-01-01"))
    shown = administrator.post(RETENTION, PERIODS | {"visit_months": 60})
    assert "Nothing yet." in shown.text
    seen = {"save": shown.context["form"].summary}

    shorter = administrator.post(RETENTION, PERIODS | {"visit_months": 24} | seen)
    assert shorter.context["preview"]["due"] == [("Visits, with their outcomes and scores", 1)]
    assert not Retention.objects.exists()

    administrator.post(RETENTION, PERIODS | {"visit_months": 60} | seen)
    assert Retention.current().visit_months == 60
    assert AuditEntry.objects.get(what="Retention").changes == {"visit_months": ["kept", "60"]}
    assert Appointment.objects.exists()
    assert "greater than or equal to 24" in administrator.post(RETENTION, {"visit_months": 1}).text
