"""More than one of everything."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

import pytest

from interventions.models import Intervention, Message, Run, WorkItem
from interventions.setup.jobs import train_model
from risk.models import Checkup, RiskModel, Training
from scheduling.ingest.chunks import CHUNK_ROWS
from scheduling.models import Batch, DiaryChange
from tests.clinic import team
from tests.faults import hospital, traps
from tests.faults.hospital import PATIENTS, PHONES, booking
from tests.faults.users import Caller, Feed
from tests.processes import together, wait_for

pytestmark = pytest.mark.slow


def test_two_beats_double_nothing(site, twilio):
    models = RiskModel.objects.count()
    Checkup.objects.all().delete()
    hospital.night_falls()
    hospital.training_falls_due()
    checking = site.trap(Checkup, "INSERT")
    site.beat("one")
    site.beat("another")
    # So that the copies of each task are taken up side by side.
    wait_for(lambda: len(queued := site.queued()) >= 3 and min(queued.values()) >= 2)
    site.worker(slots=4)
    wait_for(hospital.night_is_over)
    assert len(checking.wait()) == 1
    checking.open()

    wait_for(lambda: Message.objects.filter(state="sent").count() == len(PHONES))
    wait_for(lambda: RiskModel.objects.count() > models and not train_model.is_active())
    hospital.assert_one_whole_night()
    assert sorted(twilio.numbers()) == PHONES
    assert RiskModel.objects.count() == models + 1
    assert Training.objects.filter(started_by="schedule").count() == 1


def test_two_workers_share_the_teams_of_one_night(site):
    trap = site.trap(*traps.PUBLISHING)
    hospital.night_falls()
    site.worker("one", slots=1)
    site.worker("another", slots=1)
    # Each holds its team's lock there, so these are different teams.
    site.tick_until(lambda: set(trap.caught().values()) == {"one", "another"})
    trap.open()
    site.tick_until(hospital.night_is_over)
    hospital.assert_one_whole_night()


def test_twenty_callers_and_a_feed_work_through_the_night(site):
    callers, feed = [Caller(site, f"Caller {n}") for n in range(20)], Feed(site)
    north = f"NEW.team_id = {team().pk}"
    run, event, is_publishing = traps.PUBLISHING
    starting = site.trap(Run, "INSERT", north)
    publishing = site.trap(run, event, f"{is_publishing} AND {north}")
    hospital.night_falls()
    site.worker()
    site.web()

    def everyone_works(batch):
        records = [booking(n) for n in range(PATIENTS)]
        records += [booking(f"{batch}-{n}") for n in range(10)]
        calls = (caller.makes_a_call for caller in callers)
        return together(lambda: feed.sends(records), *calls)[1:]

    site.tick_until(starting.caught)
    called = everyone_works("as it starts")
    starting.open()
    publisher = publishing.wait()
    with ThreadPoolExecutor() as pool:
        meanwhile = pool.submit(everyone_works, "as it publishes")
        try:
            wait_for(
                lambda: "web" in publishing.waiting_for(publisher).values() or meanwhile.done()
            )
        finally:
            publishing.open()
        called += meanwhile.result()
    called += everyone_works("afterwards")

    site.tick_until(lambda: hospital.night_is_over() and not DiaryChange.objects.exists())
    patients = WorkItem.objects.filter(pk__in=called).values("patient").distinct()
    assert patients.count() == Intervention.objects.count() == 60
    assert team().runs.latest_list().outreach == PATIENTS + 30
    assert not hospital.tonight().exclude(error="").exists()


def test_the_embedded_set_up_takes_callers_during_an_import(embedded_site, tmp_path, capfd):
    site, rows = embedded_site, 2 * CHUNK_ROWS + 1
    callers = [Caller(site, f"Caller {n}") for n in range(4)]
    (file := tmp_path / "old.csv").write_bytes(hospital.past_visits_file(rows))
    site.web()
    for caller in callers:
        caller.opens("changelist")
    args = [sys.executable, "manage.py", "import_appointments", file, "--source", "pas"]
    importer = site.start(args, "import")

    def works(caller):
        """They keep writing for as long as it takes, without running out of patients."""
        called = []
        while importer.poll() is None or not called:
            item = caller.takes_next()
            if len(called) < 10 and Batch.objects.filter(file_name=file.name).exists():
                called.append(caller.gets_no_answer(item))
            else:
                caller.presses("release", item)
                assert not importer.returncode
        return called

    called = list(chain(*together(*(partial(works, caller) for caller in callers))))
    assert importer.returncode == 0
    assert "OperationalError" not in capfd.readouterr().err
    assert len(set(called)) == len(called) == Intervention.objects.count()
    hospital.assert_imported_once(rows)
