import pytest
from django.utils import timezone

from interventions import nightly, schedule, tasks
from interventions.models import Run
from interventions.setup.jobs import train_model
from risk.labels import NHS_DNA
from risk.models import PolicyChoice, RiskModel, Training
from scheduling.imports.upload_jobs import import_upload
from scheduling.models import Batch, Job
from tests.clinic import command, load_simulated, send, team, visit

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("clock")]


def runs():
    return [(run.team.name, str(run.date)) for run in Run.objects.published().order_by("pk")]


def test_each_team_runs_once_after_its_own_local_run_time(clock):
    send(visit())
    send(visit(clinic="West"), source="us", zone="America/Los_Angeles")
    clock.move_to("2027-03-10 04:59", "America/Los_Angeles")
    tasks.tick()
    tasks.tick()
    assert runs() == [("North", "2027-03-10")]
    clock.move_to("2027-03-10 05:00", "America/Los_Angeles")
    tasks.tick()
    assert runs()[1:] == [("West", "2027-03-10")]


@pytest.mark.parametrize("day", ["2027-03-28", "2027-10-31"])
def test_a_run_time_that_the_clocks_skip_or_repeat_gives_one_run(clock, day):
    send(visit())
    team(run_time="01:30")
    clock.move_to(f"{day} 00:10")
    started = set()
    for _ in range(8):
        tasks.tick()
        started |= set(Run.objects.values_list("started_at", flat=True))
        clock.advance(minutes=30)
    assert (runs(), len(started)) == ([("North", day)], 1)


def test_a_failed_run_is_tried_again_after_a_pause(clock, monkeypatch):
    send(visit())
    with monkeypatch.context() as patch:
        patch.setattr(nightly, "publish", lambda *args: 1 / 0)
        tasks.tick()
    tasks.tick()
    assert runs() == []
    clock.advance(minutes=11)
    tasks.tick()
    assert len(runs()) == 1


def test_the_run_waits_for_a_file_that_is_loading_but_not_one_that_stalled(clock):
    send(visit())
    Batch.objects.update(finished_at=None, progressed_at=timezone.now())
    tasks.tick()
    assert runs() == []
    clock.advance(minutes=3)
    tasks.tick()
    assert len(runs()) == 1


def test_retraining_is_monthly_and_follows_a_change_of_policy(clock):
    def models_after_two_ticks():
        tasks.retrain_if_due()
        tasks.retrain_if_due()
        return RiskModel.objects.count()

    assert models_after_two_ticks() == 0
    load_simulated(3000, 1)
    assert models_after_two_ticks() == 1
    clock.move_to("2027-03-31 12:00")
    assert models_after_two_ticks() == 1
    clock.move_to("2027-04-03 12:00")
    assert models_after_two_ticks() == 2
    PolicyChoice.objects.create(policy=NHS_DNA.key)
    clock.advance(days=1)
    assert models_after_two_ticks() == 3


def test_with_too_little_data_training_is_tried_once_a_day(clock):
    send(visit())
    for _ in range(4):
        tasks.retrain_if_due()
        clock.advance(hours=7)
    assert Training.objects.count() == 2


def test_a_training_started_by_hand_holds_back_the_schedule_and_the_first_list():
    send(visit())
    Job.objects.create(kind=train_model.kind, state="running")
    tasks.retrain_if_due()
    tasks.tick()
    assert (Training.objects.count(), runs()) == (0, [])
    Job.objects.update(state="done")
    tasks.tick()
    assert len(runs()) == 1


def test_a_tick_sends_a_waiting_job_again():
    Job.objects.create(kind=train_model.kind, started_by="admin")
    tasks.tick()
    assert Training.objects.get().started_by == "admin"


def test_half_a_file_holds_back_the_night_while_its_job_waits_to_start_again(clock):
    send(visit())
    Batch.objects.update(finished_at=None)
    Job.objects.create(kind=import_upload.kind, state="running", attempts=1)
    clock.advance(minutes=3)
    assert schedule.a_file_is_loading(timezone.now())
    Job.objects.update(state="failed")
    assert not schedule.a_file_is_loading(timezone.now())


def test_a_training_that_was_claimed_but_never_started_is_taken_up():
    send(visit())
    claimed = schedule.claim_training(timezone.now())
    tasks.retrain_if_due()
    assert Training.objects.exclude(finished_at=None).get() == claimed


def test_a_training_that_keeps_killing_its_worker_is_left_until_tomorrow(clock):
    send(visit())
    arguments = {"training_id": schedule.claim_training(timezone.now()).pk}
    Job.objects.create(kind=train_model.kind, arguments=arguments, state="running", attempts=3)
    clock.advance(minutes=3)
    tasks.retrain_if_due()
    assert "stopped before the end" in Training.objects.get().note
    assert Job.objects.get().state == "failed"


def test_cron_finishes_a_night_that_was_cut_short_but_starts_none(clock):
    send(visit(), visit("a2", "p2", clinic="South"))
    serving = team()
    command("catch_up")
    serving.runs.create(date=serving.today(), is_replay=False, started_at=timezone.now())
    command("catch_up")
    assert runs() == []
    clock.advance(minutes=11)
    command("catch_up")
    assert runs() == [("North", "2027-03-10"), ("South", "2027-03-10")]


def test_cron_makes_up_for_a_training_that_never_ended(clock):
    send(visit())
    Training.objects.create(started_by="cron")
    command("catch_up")
    assert Training.objects.count() == 1
    clock.advance(hours=2, minutes=1)
    command("catch_up")
    assert Training.objects.exclude(finished_at=None).get().started_by == "schedule"
