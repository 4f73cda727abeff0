import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from interventions.messages.planning import plan_reminders
from interventions.models import Run, Team
from showup.operations import probes, traffic
from tests.carriers import channel
from tests.clinic import ROOT, night, send, team, visit
from tests.reminding import book, booking

pytestmark = pytest.mark.usefixtures("db", "clock")
TOKEN = "a token for Prometheus"
RULES = ROOT / "docs" / "alerts.yml"


@pytest.fixture(autouse=True)
def _as_in_production(settings):
    settings.METRICS_TOKEN, settings.SECURE_SSL_REDIRECT = TOKEN, True


def ask(path, token=TOKEN):
    return Client().get(path, headers={"Host": "10.0.0.7", "Authorization": f"Bearer {token}"})


def scrape(name):
    families = text_string_to_metric_families(ask("/metrics").text)
    samples = [s for family in families for s in family.samples if s.name == f"showup_{name}"]
    return [sample.value for sample in samples]


@contextmanager
def no_database():
    def refuse(*args):
        raise OperationalError

    with connection.execute_wrapper(refuse):
        yield


def test_without_its_database_a_server_is_alive_but_not_ready():
    assert [ask(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert scrape("database_up") == [1]
    with no_database():
        assert [ask(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert scrape("database_up") == [0]


def test_a_server_is_ready_once_its_migrations_have_run():
    probes._require_migrations.cache_clear()
    MigrationRecorder(connection).record_unapplied("showup", "0001_initial")
    assert (ask("/readyz").status_code, ask("/readyz").text) == (503, "not migrated")
    MigrationRecorder(connection).record_applied("showup", "0001_initial")
    assert ask("/readyz").status_code == 200


def test_metrics_are_closed_until_there_is_a_token_and_then_to_those_without_it(settings):
    assert [ask("/metrics", token).status_code for token in (TOKEN, "", "é")] == [200, 401, 401]
    settings.METRICS_TOKEN = ""
    assert ask("/metrics", "").status_code == 404


def test_a_missed_night_and_a_silent_feed_show(clock):
    book(booking())
    run = night()
    assert scrape("night_late") == scrape("night_failed") == scrape("feed_stale") == [0]
    assert scrape("night_published_timestamp_seconds") == [run.published_at.timestamp()]
    assert scrape("model_timestamp_seconds") == []
    clock.advance(days=7)
    assert scrape("night_late") == scrape("feed_stale") == [1]
    Run.objects.update(error="ValueError")
    assert scrape("night_failed") == [1]


def test_messages_that_nobody_sends_show(clock):
    clock.move_to("2027-03-10 10:00")
    channel("sms")
    book(booking())
    team()
    plan_reminders()
    clock.advance(hours=4)
    assert scrape("outbox_due") == [1, 0]
    assert scrape("outbox_delay_seconds") == [pytest.approx(4 * 3600, abs=120), 0]


def test_a_scrape_names_no_patient_reads_no_diary_and_tells_namesakes_apart():
    send(*(visit(f"a{n}", "9434765919", clinic=f"C{n}", family_name="Ashwick") for n in range(3)))
    night("C0")
    Team.objects.update(name='The "same"')
    with CaptureQueriesContext(connection) as queries:
        text = ask("/metrics").text
    assert not re.search("Ashwick|9434765919", text)
    assert len(set(re.findall(r"^showup_night_late\{.*\}", text, re.MULTILINE))) == 3
    assert not [
        q for q in queries if re.search(r'FROM "scheduling_(appointment|patient)"', q["sql"])
    ]


def test_the_docs_list_every_metric_and_the_rules_use_no_other():
    ours = set(re.findall(r"# TYPE (showup_\w+)", ask("/metrics").text))
    ours |= {f"{traffic.ANSWERS._name}_total", traffic.DURATIONS._name}
    page = (ROOT / "docs" / "operations.md").read_text()
    assert {name for name in ours if f"`{name.removeprefix('showup_')}`" not in page} == set()
    used = re.findall(r"showup_\w+", RULES.read_text())
    assert {name.removesuffix("_bucket") for name in used} <= ours


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_prometheus_takes_the_rules_and_the_metrics():
    book(booking())
    night()
    subprocess.run(["promtool", "check", "rules", RULES], check=True)
    subprocess.run(["promtool", "check", "metrics"], input=ask("/metrics").content, check=True)
