"""A server goes and comes back. None of our own processes is restarted."""

import pytest
from django.db import connection

from interventions.models import Intervention
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import Appointment
from tests.clinic import team
from tests.faults import hospital, traps
from tests.faults.hospital import booking
from tests.faults.site import let_pass
from tests.faults.users import Caller, Feed
from tests.processes import wait_for

pytestmark = pytest.mark.slow


def test_redis_comes_back_without_its_queue(site):
    trap = site.trap(*traps.PUBLISHING)
    hospital.night_falls()
    site.beat()
    site.worker(slots=1)
    trap.wait()
    # Behind the run that the worker is stuck on, and whatever it has fetched ahead.
    wait_for(lambda: site.queued()["tick"])
    hospital.start_import(rows=10)
    assert site.queued()["run_job"]

    site.redis.crash()
    hospital.assert_staff_have_the_last_list()
    site.redis.start()
    assert not site.queued()["run_job"]
    trap.open()

    wait_for(lambda: hospital.night_is_over() and not import_upload.is_active())
    hospital.assert_imported_once(rows=10)
    hospital.assert_one_whole_night()
    hospital.assert_staff_have_the_new_list()


def test_postgresql_crashes_under_a_night_an_import_a_caller_and_a_feed(site):
    caller, feed = Caller(site, "Ann"), Feed(site)
    run, event, is_publishing = traps.PUBLISHING
    night = site.trap(run, event, f"{is_publishing} AND NEW.team_id = {team().pk}")
    chunk = site.trap(*traps.LATER_CHUNK)
    site.beat()
    site.worker()
    site.web()
    called = caller.makes_a_call()
    feed.sends([booking("before", clinic="South")])
    hospital.night_falls()
    night.wait()
    hospital.start_import()
    chunk.wait()

    site.postgres.crash()
    connection.close()
    assert feed.post([booking("during", clinic="South")]).status >= 500
    site.postgres.start()

    assert Intervention.objects.get().item_id == called
    feed.sends([booking("during", clinic="South")])
    hospital.assert_staff_have_the_last_list()
    assert caller.makes_a_call() != called

    let_pass(minutes=10)
    wait_for(lambda: hospital.night_is_over() and not import_upload.is_active())
    assert Appointment.objects.filter(clinic__name="South").count() == 2
    hospital.assert_imported_once()
    hospital.assert_one_whole_night()
    hospital.assert_staff_have_the_new_list()
