import os
import threading
import uuid
from urllib.parse import urlsplit

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.utils import timezone

from scheduling import jobs
from scheduling.imports.profiles import Profile
from scheduling.imports.upload_jobs import import_upload
from scheduling.imports.uploads import add_upload
from scheduling.jobs import Background, Busy, resend_waiting_jobs, run_job
from scheduling.models import Appointment, Job, Source
from scheduling.models.jobs import Superseded
from scheduling.models.uploads import UploadPiece
from showup.logs import WithoutPatientData
from tests.clinic import ROOT
from tests.files import workbook
from tests.processes import environment, running, together, wait_for

pytestmark = pytest.mark.django_db(transaction=True)
may_finish = threading.Event()


@Background
def measure(job, *, size, fault=None):
    assert may_finish.wait(30)
    if fault:
        raise ValueError(fault)
    return {"bytes": size}


@pytest.fixture(autouse=True)
def no_job_outlives_its_test(transactional_db):
    may_finish.clear()
    yield
    may_finish.set()
    for thread in threading.enumerate():
        if thread.name == "job":
            thread.join()


@pytest.fixture
def messages_get_lost(monkeypatch):
    monkeypatch.setattr(jobs, "_send", lambda job_id: None)


def start(key=None, size=3, **arguments):
    measure.start(by="test", key=key or uuid.uuid4(), size=size, **arguments)


def finished():
    may_finish.set()
    wait_for(lambda: not measure.is_active())
    return measure.latest()


def test_starting_returns_at_once():
    start(size=5)
    assert measure.is_active()
    assert finished().result == {"bytes": 5}


def test_a_form_sent_twice_starts_one_job_even_after_it_has_finished():
    key = uuid.uuid4()
    together(lambda: start(key), lambda: start(key))
    first = finished()
    start(key)
    assert Job.objects.get() == first


def test_another_job_of_the_kind_must_wait_its_turn():
    start()
    with pytest.raises(Busy):
        start(size=5)
    assert finished().result == {"bytes": 3}
    start(size=5)
    assert finished().result == {"bytes": 5}


def test_a_failure_gives_its_kind_but_not_its_text(caplog):
    start(fault="Patient Name")
    job = finished()
    logged = "".join(map(WithoutPatientData().format, caplog.records))
    assert job.state == "failed"
    for told in (job.error, logged):
        assert "ValueError" in told
        assert "Patient Name" not in told


def test_a_long_job_keeps_showing_that_it_is_alive(monkeypatch):
    monkeypatch.setattr(jobs, "HEARTBEAT_SECONDS", 0.05)
    start()
    wait_for(lambda: measure.latest().state == "running")
    since = timezone.now()
    assert wait_for(lambda: measure.latest().heard_at > since, seconds=10)


@pytest.mark.usefixtures("messages_get_lost")
def test_a_job_that_falls_silent_starts_again_until_it_has_died_three_times(clock):
    start()
    for next_state in ("waiting", "waiting", "failed"):
        jobs._take_up(Job.objects.get().pk)
        clock.advance(seconds=100)
        assert measure.latest().state == "running"
        clock.advance(seconds=21)
        assert measure.latest().state == next_state
    assert "stopped before the end 3 times" in measure.latest().error
    start()
    assert measure.is_active()


@pytest.mark.usefixtures("messages_get_lost")
def test_an_attempt_that_was_taken_for_dead_can_no_longer_report(clock):
    start()
    first = jobs._take_up(Job.objects.get().pk)
    clock.advance(minutes=3)
    second = jobs._take_up(measure.latest().pk)
    for report in (first.advance, lambda: first.fail("Too late")):
        with pytest.raises(Superseded):
            report()
    second.finish({"bytes": 3})
    assert measure.latest().state == "done"


@pytest.mark.usefixtures("messages_get_lost")
def test_a_job_that_no_worker_takes_says_so_and_goes_on_waiting(clock):
    def shown():
        return render_to_string("scheduling/job.html", {"job": measure.latest()})

    start()
    assert "No worker" not in shown()
    clock.advance(hours=1)
    assert "No worker" in shown()
    assert measure.is_active()


def test_a_restarted_embedded_server_takes_up_an_interrupted_job(clock, client, settings):
    Job.objects.create(kind=measure.kind, arguments={"size": 7}, state="running", attempts=1)
    clock.advance(minutes=3)
    may_finish.set()
    settings.CHORES_ARE_PROMPTED, settings.TICK_SECONDS = True, 0.1
    try:
        client.get("/admin/login/")
        wait_for(Job.objects.filter(result={"bytes": 7}).exists)
    finally:
        settings.CHORES_ARE_PROMPTED = False
        wait_for(lambda: "chore" not in [thread.name for thread in threading.enumerate()])


@pytest.mark.usefixtures("messages_get_lost")
def test_a_lost_message_is_sent_again_and_a_repeated_one_does_nothing():
    start()
    may_finish.set()
    resend_waiting_jobs()
    run_job(Job.objects.get().pk)
    assert measure.latest().result == {"bytes": 3}


@pytest.mark.skipif(
    not (os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")),
    reason="needs DATABASE_URL and REDIS_URL",
)
def test_an_upload_reaches_a_prefork_worker_that_shares_no_folder(settings, monkeypatch, tmp_path):
    queue, database = f"test-{uuid.uuid4()}", urlsplit(os.environ["DATABASE_URL"])
    settings.CELERY_TASK_ALWAYS_EAGER = False
    monkeypatch.setattr(run_job, "delay", lambda pk: run_job.apply_async([pk], queue=queue))
    env = environment(
        DATABASE_URL=database._replace(path=connection.settings_dict["NAME"]).geturl(),
        REDIS_URL=os.environ["REDIS_URL"],
        QUEUE_NAME=queue,
        SECRET_KEY="only for tests",
        ALLOWED_HOSTS="localhost",
        DATA_DIR=tmp_path,
    )
    # Reading it starts Polars' threads, which a fork would not survive.
    content = workbook({"Diary": [["start", "status"], ["2027-03-09 10:00", "booked"]]})
    upload = add_upload(content, "a.xlsx", Profile(), source=Source(name="pas"), by="test")
    import_upload.start(by="test", key=uuid.uuid4(), upload_id=str(upload.pk))
    assert import_upload.latest().state == "waiting"
    with running(["celery", "--app", "config", "worker", "--concurrency", "1"], cwd=ROOT, env=env):
        wait_for(lambda: not import_upload.is_active())
    assert (Appointment.objects.count(), UploadPiece.objects.count()) == (1, 0)
