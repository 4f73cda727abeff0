"""kill -9, with the work half done."""

import pytest

from interventions.models import Message
from interventions.setup.jobs import train_model
from risk.models import RiskModel, Score, Training
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import Batch, EngagementEvent, FolderFile, Source, Upload, WatchedFolder
from tests.faults import hospital, traps
from tests.faults.hospital import FILE_ROWS, PHONES
from tests.faults.site import kill, kill_children, let_pass

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def file(tmp_path_factory):
    """A watched file is left alone for its first minute, which the other tests here fill."""
    path = tmp_path_factory.mktemp("inbox") / "old.csv"
    path.write_bytes(hospital.past_visits_file())
    return path


def test_an_upload_is_finished_by_the_next_worker_before_the_night_reads_it(site):
    trap = site.trap(*traps.LATER_CHUNK)
    hospital.start_import()
    worker = site.worker()
    trap.wait()
    kill(worker)
    trap.open()

    hospital.night_falls()
    assert 0 < hospital.imported().count() < FILE_ROWS
    hospital.assert_staff_have_the_last_list()

    let_pass(minutes=2)
    site.worker()
    site.tick_until(lambda: hospital.night_is_over() and not import_upload.is_active())
    hospital.assert_imported_once()
    batch = Batch.objects.get(pk=import_upload.latest().result["batch"])
    assert (batch.created + batch.unchanged, Upload.objects.count()) == (FILE_ROWS, 0)
    assert not hospital.tonight().filter(moment__lt=batch.finished_at).exists()
    hospital.assert_staff_have_the_new_list()


def test_a_night_leaves_no_trace_and_is_run_again(site):
    scores = Score.objects.count()
    trap = site.trap(*traps.PUBLISHING)
    hospital.night_falls()
    worker = site.worker(slots=1)
    site.tick_until(trap.caught)
    kill(worker)
    trap.open()

    assert (Score.objects.count(), hospital.tonight().published().count()) == (scores, 0)
    hospital.assert_staff_have_the_last_list()

    let_pass(minutes=10)
    site.worker()
    site.tick_until(hospital.night_is_over)
    hospital.assert_one_whole_night()
    hospital.assert_staff_have_the_new_list()


def test_a_training_starts_again_and_stores_one_model(site):
    models = RiskModel.objects.count()
    trap = site.trap(*traps.STORING_A_MODEL)
    hospital.training_falls_due()
    worker = site.worker()
    site.tick_until(trap.caught)
    kill_children(worker)
    trap.open()
    assert RiskModel.objects.count() == models

    let_pass(minutes=2)
    scheduled = Training.objects.filter(started_by="schedule")
    site.tick_until(lambda: scheduled.get().model_id and not train_model.is_active())
    assert RiskModel.objects.count() == models + 1
    assert train_model.latest().attempts == 2


def test_a_text_in_flight_is_never_sent_again_and_the_rest_still_go(site, twilio):
    first = site.worker(slots=1)
    twilio.before_answering = lambda text: len(twilio.texts) == 3 and kill(first)
    site.tick_until(lambda: first.returncode)
    texts = Message.objects.filter(address__in=PHONES)
    assert texts.get(state="sending").address == twilio.numbers()[2]

    let_pass(minutes=5)
    site.worker()
    site.tick_until(lambda: texts.filter(state__in=["sent", "unknown"]).count() == len(PHONES))
    assert sorted(twilio.numbers()) == PHONES
    assert texts.get(state="unknown").address == twilio.numbers()[2]
    reminded = EngagementEvent.objects.filter(kind="reminder_sent", patient__source__name="pas")
    assert reminded.count() == len(PHONES) - 1


def test_a_watched_file_is_read_again_and_only_then_moved_aside(site, file):
    site.variables["WATCHED_ROOT"] = file.parent.parent
    WatchedFolder.objects.create(source=Source.objects.get(name="pas"), name=file.parent.name)
    trap = site.trap(*traps.LATER_CHUNK)
    worker = site.worker()
    site.tick_until(trap.caught)
    kill_children(worker)
    trap.open()
    assert file.exists()

    let_pass(minutes=2)
    site.tick_until(FolderFile.objects.filter(is_moved=True).exists)
    hospital.assert_imported_once()
    assert (FolderFile.objects.get().state, file.exists()) == ("imported", False)
