import os
import random
from datetime import date, timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from interventions import tasks
from interventions.calls import Call, record_call
from interventions.claims import claim
from interventions.models import ClinicRules, Run, WorkItem
from interventions.monitoring import monitor
from interventions.roles import ADMINISTRATOR
from interventions.schedule import checkup_is_due
from interventions.teams import adopt_new_clinics, form_team
from scheduling.folders import collecting
from scheduling.models import (
    Batch,
    Clinic,
    Disappearance,
    FolderFile,
    ImportProfile,
    Source,
    WatchedFolder,
)
from tests.admin_forms import page_of, submit
from tests.clinic import (
    ZONE,
    appointment,
    at,
    command,
    exported,
    listed,
    past_visits,
    patient,
    send,
    staff,
    team,
    visit,
)
from tests.feeds import write_csv

pytestmark = pytest.mark.django_db


@pytest.fixture
def inbox(settings, tmp_path, clock):
    settings.WATCHED_ROOT = str(tmp_path / "root")
    (path := tmp_path / "root" / "pas").mkdir(parents=True)
    ImportProfile.objects.create(name="diary", text="complete_days = [0, 14]")
    source = Source.objects.create(name="pas", timezone=ZONE)
    WatchedFolder.objects.create(source=source, name="pas", profile="diary")
    clock.move_to("2027-03-10 01:00")
    return path


@pytest.fixture
def tick(django_capture_on_commit_callbacks):
    def tick():
        with django_capture_on_commit_callbacks(execute=True):
            tasks.tick()

    return tick


@pytest.fixture
def collect(clock):
    def collect():
        clock.advance(minutes=2)
        tasks.take_in_feeds()

    return collect


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def alert():
    (finding,) = (each for each in monitor() if each.check == "Watched folder of pas")
    return "" if finding.is_fine else finding.message


def signed_in(*args):
    browser = Client()
    browser.force_login(staff(*args))
    return browser


def test_files_are_imported_once_oldest_first_with_their_time_and_moved_aside(
    inbox, clock, collect
):
    write_csv(inbox / "z.CSV", [visit()])
    clock.move_to("2027-03-10 01:10")
    write_csv(inbox / "a.csv", [visit(status="cancelled")])
    for other in ("notes.txt", ".hidden.csv", "~$a.csv"):
        write_csv(inbox / other, [visit("a2")])
    collect()
    collect()
    batches = Batch.objects.order_by("pk")
    assert [(b.file_name, b.extracted_at.minute) for b in batches] == [("z.CSV", 0), ("a.csv", 10)]
    assert (list(exported()), appointment().status) == (["a1"], "cancelled")
    assert [name.split("-")[-1] for name in names_in(inbox / "imported")] == ["z.CSV", "a.csv"]


def test_a_file_that_is_still_being_written_is_not_read(inbox, collect, monkeypatch):
    path = write_csv(inbox / "a.csv", [visit()])
    tasks.take_in_feeds()
    assert not FolderFile.objects.exists()

    def resumes_during_the_read(*args, **options):
        write_csv(path, [visit(), visit("a2", "p2")])
        return import_file(*args, **options)

    import_file = collecting.import_file
    with monkeypatch.context() as patch:
        patch.setattr(collecting, "import_file", resumes_during_the_read)
        collect()
    assert not Batch.objects.exists()
    collect()
    assert Batch.objects.get().created == 2


@pytest.mark.parametrize("keeps_its_time", [False, True])
def test_the_rest_of_a_stalled_upload_puts_things_right(keeps_its_time, inbox, clock, collect):
    send(visit("a0", "p1", phone="0111"), visit("a2", "p2"), extracted_at=at("2027-03-09 01:00"))
    written = at("2027-03-10 00:30").timestamp()
    with (inbox / "a.csv").open("w") as upload:
        upload.write("appointment_id,clinic,start,status,phone,patient_id\n")
        upload.write("a0,North,2027-03-11 10:00,booked,,p1\n")
        upload.write("a1,North,2027-03-11 11:00,booked,0999,p1")
        upload.flush()
        os.utime(upload.fileno(), (timezone.now().timestamp(),) * 2)
        collect()
        assert Disappearance.objects.open().count() == 1
        upload.write("7\na2,North,2027-03-11 10:00,booked,,p2\n")
        upload.flush()
        os.utime(upload.fileno(), (written if keeps_its_time else timezone.now().timestamp(),) * 2)
    collect()
    collect()
    assert (appointment().patient.external_id, patient("p1").phone) == ("p17", "0111")
    assert not Disappearance.objects.open().exists()
    assert (Batch.objects.filter(file_name="a.csv").count(), len(names_in(inbox))) == (2, 1)
    assert WatchedFolder.objects.get().has_file_for(date(2027, 3, 10))


def test_a_refused_file_raises_an_alert_at_once_and_holds_up_nothing(inbox, clock, collect):
    monitor()
    write_csv(inbox / "a.csv", [{"Ashwick": "1"}])
    write_csv(inbox / "b.csv", [visit()])
    collect()
    assert checkup_is_due(timezone.now())
    assert alert() == "Files refused: 1. The source's page says why."
    assert (len(names_in(inbox / "refused")), list(exported())) == (1, ["a1"])
    page = signed_in("ada", ADMINISTRATOR).get(page_of(Source.objects.get()))
    assert "Refused" in page.text
    clock.advance(hours=13)
    assert alert() == ""


def test_a_file_that_can_not_be_moved_is_still_imported_only_once(inbox, collect):
    (inbox / "imported").touch()
    write_csv(inbox / "a.csv", [visit()])
    collect()
    collect()
    assert Batch.objects.count() == 1
    assert "could not be moved" in alert()


def test_a_file_whose_import_keeps_failing_is_given_up(inbox, collect, monkeypatch):
    monkeypatch.setattr(collecting, "import_file", lambda *args, **options: 1 / 0)
    write_csv(inbox / "a.csv", [visit()])
    for _tick in range(4):
        collect()
    assert "failed 3 times" in FolderFile.objects.get(state="refused").error


class TestConfinement:
    def test_links_out_of_the_root_are_not_followed(self, inbox, tmp_path, collect):
        outside = write_csv(tmp_path / "outside.csv", [visit()])
        (inbox / "a.csv").symlink_to(outside)
        collect()
        (inbox.parent / "way out").symlink_to(tmp_path)
        WatchedFolder.objects.update(name="way out")
        collect()
        assert not FolderFile.objects.exists()
        assert "leads outside" in alert()

    @pytest.mark.parametrize(
        ("field", "value"),
        [
            *(("name", name) for name in ("..", "pas/../..", "/pas", "absent", "pas/imported")),
            ("pattern", "../*.csv"),
            ("profile", "pyproject.toml"),
        ],
    )
    def test_the_form_refuses(self, field, value, inbox):
        page = page_of(Source.objects.get())
        answer = submit(signed_in("ada", ADMINISTRATOR), page, **{f"folder-0-{field}": value})
        assert list(answer.context["inline_admin_formsets"][0].formset.errors[0]) == [field]

    def test_with_no_root_nothing_is_watched(self, inbox, settings, collect, monkeypatch):
        settings.WATCHED_ROOT = ""
        monkeypatch.chdir(inbox.parent)
        write_csv(inbox / "a.csv", [visit()])
        collect()
        assert not FolderFile.objects.exists()
        assert "WATCHED_ROOT" in alert()


class TestTheNight:
    @pytest.fixture(autouse=True)
    def _two_places(self, inbox, clock):
        misses = {"p1": 1, "p2": 2, "p3": 3, "p4": 4}
        pasts = [v for id, n in misses.items() for v in past_visits(id, *["no_show"] * n)]
        clock.move_to("2027-03-09 01:00")
        send(*pasts, *past_visits("p0", *["attended"] * 20), visit(), visit("a2", "p2"))
        team(outreach_capacity=2)
        clock.move_to("2027-03-10 05:01")

    def test_it_waits_for_the_file_and_no_longer(self, inbox, clock, tick):
        tick()
        assert not Run.objects.exists()
        worklist = signed_in().get(reverse("admin:interventions_workitem_changelist"))
        assert "waiting for the file from pas, until 06:00" in worklist.text
        write_csv(inbox / "a.csv", [visit(), visit("a3", "p3")])
        clock.advance(minutes=2)
        tick()
        tick()
        assert listed(Run.objects.get()) == ["p3", "p1"]

    def test_at_the_deadline_it_runs_on_old_data_and_a_late_file_spares_staffs_work(
        self, inbox, clock, tick
    ):
        browser, page = signed_in(), reverse("admin:interventions_workitem_changelist")
        clock.move_to("2027-03-10 06:00:01")
        tick()
        run = Run.objects.get()
        assert listed(run) == ["p2", "p1"]
        assert "rests on old data" in browser.get(page, follow=True).text
        assert "deadline, 06:00" in alert()
        worked, caller = WorkItem.objects.get(patient__external_id="p1"), staff("cal")
        claim(worked, by=caller)
        record_call(worked, Call("no_answer", {}), by=caller)
        before = WorkItem.objects.values().get(pk=worked.pk)

        write_csv(inbox / "late.csv", [visit(), visit("a3", "p3"), visit("a4", "p4")])
        clock.advance(minutes=2)
        tick()
        tick()
        assert listed(run) == ["p4", "p1"]
        assert WorkItem.objects.values().get(pk=worked.pk) == before
        assert alert() == ""

    @pytest.mark.parametrize(("comes_at", "on_list"), [("05:20", ["p3"]), ("07:00", ["p2", "p1"])])
    def test_with_no_workers_the_command_waits(self, comes_at, on_list, inbox, clock, monkeypatch):
        def sleep(seconds):
            clock.advance(minutes=20)
            if timezone.now() >= at(f"2027-03-10 {comes_at}") and not names_in(inbox):
                write_csv(inbox / "a.csv", [visit("a3", "p3")])

        monkeypatch.setattr("interventions.management.commands.nightly.sleep", sleep)
        notes = command("nightly", "--json")["notes"]
        assert listed(Run.objects.get()) == on_list
        assert any("data is old" in note for note in notes) == (comes_at == "07:00")

    def test_the_command_can_be_told_not_to_wait_and_later_takes_in_the_file(self, inbox, clock):
        assert command("nightly", "--no-wait", "--json")["outreach"] == 2
        write_csv(inbox / "late.csv", [visit(), visit("a4", "p4")])
        clock.advance(minutes=2)
        command("nightly")
        assert listed(Run.objects.get()) == ["p4", "p1"]


@pytest.mark.slow
def test_thirty_nights_from_a_folder_alone_give_a_central_team_the_right_list(inbox, clock, tick):
    """The source's diary is kept here in plain Python, and so is the list that it calls for."""
    chance, first = random.Random(5), date(2027, 3, 10)
    # Those who always miss are above the threshold, and those who always come are far below it.
    people = {f"{habit}{n}": habit for habit in ("no_show", "attended") for n in range(12)}
    history = [
        row | {"clinic": ("North", "South")[n % 2]}
        for id, habit in people.items()
        for n, row in enumerate(past_visits(id, *[habit] * (6 if habit == "no_show" else 40)))
    ]
    diary, seen = {}, set()

    def a_day_passes(today):
        for id, row in list(diary.items()):
            luck = chance.random()
            if row["start"][:10] < str(today):
                row["status"] = row["status"].replace("booked", people[row["patient_id"]])
            elif row["status"] == "booked" and luck < 0.09:
                fate = ("cancelled", "QUERY", "deleted")[int(luck / 0.03)]
                row["status"] = fate
                if fate == "deleted":
                    del diary[id]
        for n in range(5):
            day, id = today + timedelta(chance.randint(1, 8)), f"{today}-{n}"
            if day.weekday() < 5:
                clinic = chance.choice(["North", "South"])
                diary[id] = visit(id, chance.choice(list(people)), f"{day} 1{n}:00", clinic=clinic)

    def expected(today):
        ahead = (today + timedelta(n) for n in range(10))
        window = [str(day) for day in ahead if day.weekday() < 5][1:4]
        due = (r for r in diary.values() if r["start"][:10] in window and r["status"] == "booked")
        return {row["patient_id"] for row in due if people[row["patient_id"]] == "no_show"}

    for night in range(30):
        today = first + timedelta(night)
        a_day_passes(today)
        is_late = night % 7 == 5
        if is_late:
            clock.move_to(f"{today} 06:01")
            tick()
        clock.move_to(f"{today} {'07:30' if is_late else '05:01'}")
        write_csv(inbox / "diary.csv", [*diary.values(), *history * (not night)])
        clock.advance(minutes=2)
        tasks.take_in_feeds()
        if not night:
            adopt_new_clinics()
            central = form_team("Central", list(Clinic.objects.all()), by="test")
            ClinicRules.objects.update(risk_threshold=0.2)
        tick()
        run = central.runs.get(date=today)
        assert {*listed(run), *listed(run, "investigate")} == expected(today), today
        seen.update(run.decisions.values_list("reason", flat=True))
    assert seen >= {"at_risk", "low_risk", "vanished", "status_held"}
    assert len(names_in(inbox / "imported")) == Batch.objects.count() == 30
