import re
import sys

import pytest
from playwright.sync_api import expect

from interventions.demo import pilot, system
from interventions.demo.nights import first_night
from interventions.models import WorkItem
from interventions.pilots.results.files import as_html
from interventions.pilots.results.report import open_report
from interventions.roles import create_roles
from scheduling.models import Appointment, Rejection
from tests.browser import needs_browser, signed_in
from tests.clinic import ROOT
from tests.processes import environment, free_port, is_listening, running, wait_for


@needs_browser
@pytest.mark.slow
def test_a_callers_morning_in_the_demo(tmp_path):
    port, log = free_port(), tmp_path / "log"
    # Production settings are present, and the demo must not touch that database.
    env = environment(
        DATA_DIR=tmp_path,
        DATABASE_URL=f"postgres://127.0.0.1:{free_port()}/live",
        SECRET_KEY="live",
        ALLOWED_HOSTS="live.example.org",
    )
    args = [sys.executable, "manage.py", "demo", "--port", str(port)]
    with log.open("w") as out, running(args, cwd=ROOT, env=env, stdout=out) as demo:
        wait_for(lambda: "Ctrl-C" in log.read_text() or demo.poll() is not None, seconds=600)
        password = re.search(r"caller +(\S+)", log.read_text())[1]
        wait_for(lambda: is_listening(port))

        with signed_in(f"http://127.0.0.1:{port}", "caller", password) as page:
            expect(page.get_by_role("complementary")).to_contain_text("Simulated data")
            rows = page.locator(".su-list tbody tr")
            expect(rows).to_have_count(30)
            risks = [int(text.rstrip("%")) for text in rows.locator(".su-risk").all_inner_texts()]
            assert risks == sorted(risks, reverse=True)
            first = rows.first.locator(".su-name").inner_text()

            page.get_by_role("button", name="Next patient").click()
            expect(page.get_by_role("heading", name=first, level=2)).to_be_visible()
            expect(page.locator("a[href^='tel:+1']").first).to_be_visible()
            page.get_by_label("Wants to move").first.check()
            page.get_by_role("button", name="I reached them").click()
            expect(page.get_by_text(re.compile(r"^1 of 3\d done"))).to_be_visible()

            page.get_by_role("button", name="Next patient").click()
            page.get_by_role("button", name="No answer").click()
            expect(rows.filter(has_text="Try from")).to_have_count(1)

            page.get_by_role("link", name="Follow-ups").first.click()
            expect(rows.filter(has_text=first).last).to_contain_text("Move the visit")

        assert re.search(r"http://\S+/pilot/\d+/report/", log.read_text())


@pytest.mark.slow
@pytest.mark.django_db
def test_the_demo_has_a_finished_pilot_whose_outcomes_follow_its_calls(clock, monkeypatch):
    monkeypatch.setattr(system, "APPOINTMENTS", 12_000)
    monkeypatch.setattr(pilot, "WEEKS", 4)
    create_roles("default")
    system.set_up(by="test")
    before = dict(Appointment.objects.values_list("pk", "status"))
    report = open_report(pilot.live_past_pilot(by="test"), by="test")

    assert (report.is_interim, report.looks, report.pilot.stopped_by) == (False, 0, "")
    assert report.pilot.ended_at.date() <= first_night()
    assert 0.5 < report.contact["reached"].call.share < 0.8
    assert report.contact["tried"].control.events == 0
    after = dict(Appointment.objects.values_list("pk", "status"))
    changed = {visit for visit, status in after.items() if status != before[visit]}
    assert set() < changed <= set(report.records.visits.filter("reached")["appointment"])
    assert not Rejection.objects.exists()
    assert not WorkItem.objects.unfinished().exists()
    assert "This pilot is simulated" in as_html(report, by="test")
