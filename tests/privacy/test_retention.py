from datetime import date
from pathlib import Path

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import connection

from interventions.calls import Call, record_unlisted_call
from interventions.messages import outbox as messages
from interventions.messages import silences
from interventions.messages.sending import send_messages
from interventions.models import (
    Decision,
    Intervention,
    Participant,
    PatientLink,
    Pilot,
    Silence,
    WorkItem,
)
from interventions.webhooks import outbox as webhooks
from privacy.models import Purge, Retention
from privacy.retention import purging
from privacy.retention.purging import count_due, purge_is_due, set_periods
from privacy.tasks import purge_if_due
from risk.models import Score
from scheduling.contact import opt_out
from scheduling.folders.collecting import collect_files
from scheduling.imports.uploads import delete_abandoned_uploads
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.merges import merge_patients
from scheduling.models import Appointment, AuditEntry, Clinic, Patient, Rejection
from tests import piloting, waiting
from tests.clinic import (
    command,
    exported,
    listed,
    night,
    past_visits,
    patient,
    results,
    send,
    staff,
    visit,
)
from tests.feeds import write_csv
from tests.privacy.planting import HERS, HIS, plant
from tests.privacy.searching import places_with


def keep(**periods):
    set_periods(Retention(**periods), by="ada")


def purge():
    """Checks that it takes no more or less than it said that it would."""
    expected = {name: count for name, count in count_due(Retention.current()).items() if count}
    counts = purging.purge(by="test").counts
    connection.check_constraints()
    assert {name: count for name, count in counts.items() if count} == expected
    return expected


def old_visit(id="old", who="p1", start="2025-02-28 10:00", **more):
    return visit(id, who, start, "attended", booked_at="2025-01-04 09:00", **more)


def ids(model):
    return sorted(model.objects.values_list("external_id", flat=True))


def test_by_default_no_visit_call_or_audit_entry_ever_goes(clock):
    send(old_visit())
    record_unlisted_call(patient(), Clinic.objects.all(), Call("reached", note="Hi"), by=staff())
    clock.advance(days=20 * 365)
    assert set(purge()) == {"undo_steps"}
    assert Intervention.objects.get().note == "Hi"


@pytest.mark.parametrize(
    "periods",
    [
        {"visit_months": 23},
        {"audit_months": 12},
        {"visit_months": 96, "audit_months": 72},
        {"rejection_days": 30},
        {"file_days": 0},
        {"score_months": None},
    ],
)
def test_a_period_that_would_do_harm_is_refused(periods):
    with pytest.raises(ValidationError):
        keep(**periods)
    assert not Retention.objects.exists()


@pytest.mark.slow
def test_in_the_end_nothing_is_left_of_anyone(clock, twilio, partner, inbox, administrator):
    plant(clock, twilio, partner, inbox, administrator)
    Rejection.objects.filter(is_held=True).update(settled_at="2027-03-10T13:00Z")
    Session.objects.update(expire_date="2027-03-11T13:00Z")
    keep(visit_months=24, note_months=3, audit_months=24)
    clock.move_to("2029-07-01 09:00")
    for sweep in (messages.forget_old, webhooks.forget_old, delete_abandoned_uploads):
        sweep()
    command("purge")
    connection.check_constraints()
    # A host project's own log, and a file that was named after her, have no period.
    assert places_with(HERS + HIS, inbox) == {"admin_log.object_repr", "batch.file_name"}
    assert not Patient.objects.exists()


class TestVisits:
    def test_whole_months_go_and_do_not_come_back(self):
        extract = [old_visit(), old_visit("kept", start="2025-03-01 10:00"), old_visit(None, "p2")]
        send(*extract)
        keep(visit_months=24)
        assert purge() == {"visits": 2}
        assert results(send(*extract)) == ["skipped", "unchanged", "skipped"]
        assert list(exported()) == ["kept"]
        event = {"patient_id": "p1", "event": "bounced", "occurred_at": "2025-02-01 09:00"}
        assert results(send(event, kind=ENGAGEMENT)) == ["skipped"]
        assert not Rejection.objects.exists()

    def test_the_first_day_moves_on_with_the_purge(self, clock):
        send(row := old_visit(start="2025-03-20 10:00"))
        keep(visit_months=24)
        clock.move_to("2027-04-01 03:00")
        assert purge()["visits"] == 1
        assert results(send(row)) == ["skipped"]

    def test_a_longer_period_lets_history_be_loaded_again(self):
        keep(visit_months=24)
        assert results(send(old_visit())) == ["skipped"]
        keep()
        assert results(send(old_visit())) == ["created"]

    def test_a_slot_stays_while_the_visit_that_left_it_does(self, clock):
        clock.move_to("2025-02-01 09:00")
        booked = {"booked_at": "2025-01-04 09:00"}
        for starts in (("02-10", "02-11"), ("03-10", "02-12")):
            send(
                *(
                    visit(f"a{n}", "p1", f"2025-{day} 10:00", **booked)
                    for n, day in enumerate(starts)
                )
            )
        clock.move_to("2027-03-10 09:00")
        keep(visit_months=24)
        assert purge()["visits"] == 2
        assert ids(Appointment) == ["a0", "a0"]

    def test_a_pilot_holds_back_every_visit_since_it_began(self, clock):
        piloting.book(4)
        piloting.running()
        night()
        keep(visit_months=24)
        clock.move_to("2031-01-10 09:00")
        purge()
        assert Appointment.objects.earliest("day").day == date(2027, 3, 3)
        assert results(send(visit("late", "p0", "2027-03-02 10:00", "attended"))) == ["created"]

        keep(visit_months=24, pilot_months=12)
        assert purge() == {}
        Pilot.objects.update(ended_at="2030-01-01T00:00Z")
        assert purge() == {}
        clock.move_to("2031-02-01 09:00")
        assert purge()["participants"] == 4
        assert (Appointment.objects.count(), Participant.objects.count()) == (0, 0)
        assert Pilot.objects.get().approval_reference


class TestPatients:
    @pytest.fixture(autouse=True)
    def _long_ago(self, clock):
        clock.move_to("2025-02-28 18:00")
        send(*(old_visit(f"old{n}", f"p{n}", family_name="Lee") for n in range(1, 7)))
        send({"patient_id": "p2", "do_not_contact": "yes"}, kind=PATIENTS)
        opt_out(patient("p3"), by="ada")
        merge_patients(patient("p5"), patient("p4"), by="ada")
        clock.move_to("2027-03-10 09:00")
        send(visit("new", "p5"))
        waiting.waits("p6")
        keep(visit_months=24)

    def test_only_those_with_no_reason_to_stay_go(self):
        assert purge()["patients"] == 1
        assert ids(Patient) == ["p2", "p3", "p4", "p5", "p6"]

    def test_a_file_of_every_patient_does_not_bring_them_back(self):
        purge()
        everyone = [{"patient_id": id, "family_name": "Lee"} for id in ("p1", "p2", "p9")]
        assert results(send(*everyone, kind=PATIENTS)) == ["skipped", "unchanged", "created"]

    @pytest.mark.parametrize(
        ("row", "options"),
        [
            (visit(), {}),
            ({"patient_id": "p1"}, {"kind": PATIENTS, "channel": "hl7"}),
            ({"patient_id": "p1", "updated_at": "2027-03-09 10:00"}, {"kind": PATIENTS}),
            ({"patient_id": "p1", "do_not_contact": "yes"}, {"kind": PATIENTS}),
            ({"patient_id": "p1", "sms_consent": "no"}, {"kind": PATIENTS}),
        ],
    )
    def test_news_of_them_does(self, row, options):
        purge()
        assert results(send(row, **options)) == ["created"]
        assert results(send({"patient_id": "p1", "phone": "1"}, kind=PATIENTS)) == ["updated"]

    def test_one_who_books_while_the_purge_is_running_stays(self, monkeypatch):
        take = purging._take

        def book_first(rule, *args):
            if rule.name == "patients":
                send(visit())
            take(rule, *args)

        monkeypatch.setattr(purging, "_take", book_first)
        purging.purge(by="test")
        assert patient().family_name == "Lee"
        assert patient().appointments.count() == 1


def test_only_scores_that_led_to_no_call_go(clock):
    send(*past_visits("p1", "no_show", "no_show"), *past_visits("p2", *["attended"] * 30))
    send(visit(), visit("a2", "p2"))
    assert listed(night()) == ["p1"]
    clock.move_to("2030-04-01 09:00")
    assert purge()["scores"] == 1
    assert Score.objects.get().appointment.external_id == "a1"
    assert Decision.objects.get().item == WorkItem.objects.get()


def test_a_replay_of_old_history_is_kept_from_when_it_was_made(clock):
    send(visit("a1", "p1", "2016-05-11 10:00", "attended", booked_at="2016-04-01 09:00"))
    night(day=date(2016, 5, 10))
    Decision.objects.update(item=None, queue="standard")
    assert "scores" not in purge()
    clock.move_to("2030-04-01 09:00")
    assert purge()["scores"] == 1


def test_notes_are_blanked_once_the_work_is_finished(clock):
    send(visit())
    caller = staff()
    for call in (
        Call("reached", note="Chatty"),
        Call("reached", {}, {"cost": "promised"}, note="Owed"),
    ):
        record_unlisted_call(patient(), Clinic.objects.all(), call, by=caller)
    keep(note_months=3)
    clock.move_to("2027-07-01 09:00")
    assert purge()["call_notes"] == 1
    assert list(Intervention.objects.values_list("note", flat=True)) == ["", "Owed"]


def test_with_no_beat_old_links_and_a_stop_that_was_taken_back_still_go(clock):
    send(visit())
    PatientLink.objects.create(patient=patient(), expires_at="2027-03-12T00:00Z")
    for address in ("stands", "lifted"):
        silences.silence(address, Silence.Cause.values[0])
    silences.lift("lifted")
    clock.advance(days=91)
    send_messages()
    assert (PatientLink.objects.count(), Silence.objects.get().address) == (0, "stands")


def test_a_held_row_waits_however_long_it_takes(clock):
    send(visit(), visit("a2", start="never"), visit("a3", status="ODD"))
    clock.advance(days=89)
    assert "rejected_rows" not in purge()
    clock.advance(days=2)
    assert purge() == {"rejected_rows": 1}
    assert Rejection.objects.get().is_held


def test_the_audit_log_says_that_it_was_shortened(clock):
    keep(audit_months=24)
    clock.move_to("2029-04-01 09:00")
    assert purge() == {"audit_entries": 1}
    assert [each.what[:13] for each in AuditEntry.objects.order_by("pk")] == [
        "Audit entries",
        "Purge",
    ]


class TestFiles:
    @pytest.fixture(autouse=True)
    def _read_a_month_ago(self, clock, inbox):
        write_csv(inbox / "good.csv", [visit()])
        write_csv(inbox / "bad.csv", [{"what": "ever"}])
        clock.advance(minutes=2)
        collect_files(by="test")
        clock.advance(days=30, minutes=1)
        write_csv(inbox / "waiting.csv", [visit()])
        (inbox / "imported" / "not-ours.txt").touch()

    def test_only_those_that_were_put_aside_go(self, inbox):
        assert purge()["files"] == 2
        assert {p.name for p in inbox.rglob("*.*")} == {"waiting.csv", "not-ours.txt"}

    def test_those_in_a_folder_that_is_not_mounted_are_not_taken_for_gone(self, inbox):
        away = inbox.rename(inbox.with_name("away"))
        assert purging.purge(by="test").files_left == 2
        away.rename(inbox)
        assert purge()["files"] == 2

    def test_those_that_cannot_be_deleted_are_reported_and_tried_again(self, monkeypatch):
        def refuse(*args, **options):
            raise PermissionError

        with monkeypatch.context() as patch:
            patch.setattr(Path, "unlink", refuse)
            with pytest.raises(CommandError, match="could not be deleted: 2"):
                command("purge")
        assert "files_left" in [gap["code"] for gap in command("governance", "--json")["gaps"]]
        assert purge()["files"] == 2


def test_it_stops_when_time_is_up_and_the_next_round_carries_on(monkeypatch, clock):
    send(*(old_visit(f"old{n}") for n in range(5)))
    keep(visit_months=24)
    monkeypatch.setattr(purging, "BATCH_ROWS", 2)
    monkeypatch.setattr(purging, "REST_SECONDS", 0)
    assert not purging.purge(by="test", seconds=0).finished_at
    assert (Appointment.objects.count(), purge_is_due()) == (3, True)
    purge_if_due()
    purge_if_due()
    assert Purge.objects.get().counts == {"visits": 5}
    assert AuditEntry.objects.get(what="Purge").changes == {"visits": ["5", ""]}
    clock.advance(days=1)
    assert purge_is_due()


def test_an_ended_session_goes(clock):
    session = SessionStore()
    session.set_expiry(60)
    session.save()
    clock.advance(minutes=2)
    purge()
    assert not Session.objects.exists()


def test_a_dry_run_counts_and_deletes_nothing():
    send(old_visit())
    keep(visit_months=24)
    counted = command("purge", "--dry-run", "--json")
    assert (counted["visits"], counted["first_day_kept"]) == (1, "2025-03-01")
    assert (Appointment.objects.count(), Purge.objects.count()) == (1, 0)
    assert command("purge", "--json") == counted | {"dry_run": False}
    assert command("purge") == "Nothing is due.\n"
