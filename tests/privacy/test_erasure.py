from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core.checks import run_checks
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from interventions.messages.silences import silences_of
from interventions.models import FollowUp, FreedSlot, Offer, Reply, Silence, Tally
from interventions.reports.periods import Period
from interventions.reports.tallies import tallies_for
from interventions.waitlist import offers
from interventions.webhooks.events import announce_answer
from privacy.inventory import PATIENT_TABLES
from privacy.models import Erasure
from privacy.requests import erasing
from privacy.requests.erasing import CannotErase, readmit
from privacy.requests.exporting import export
from privacy.requests.person import Person
from privacy.requests.traces import ERASED
from risk.labels import SLOT_LOST
from risk.models import Score
from scheduling.folders.collecting import collect_files
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.models import (
    Appointment,
    AuditEntry,
    Batch,
    Clinic,
    ClinicCode,
    Patient,
    Rejection,
    Source,
    Tombstone,
)
from scheduling.undo.applying import undo_import
from tests import piloting, waiting
from tests.clinic import (
    TODAY,
    appointment,
    command,
    exported,
    night,
    past_visits,
    patient,
    results,
    send,
    visit,
)
from tests.feeds import undo, write_csv
from tests.privacy.planting import HER_NUMBER, HERS, HIS, ZELDA, plant
from tests.privacy.searching import places_with
from tests.reminding import ANN, book, booking, outbox, round_at

HIDING_PLACES = {
    *("patient.family_name", "patientrevision.postcode", "searchkey.key", "footprint.before"),
    *("appointment.extras", "appointmentrevision.extras", "score.features", "batch.file_name"),
    *("rejection.row", "rejection.cause", "upload.sample", "uploadpiece.content"),
    *("folderfile.error", "file in imported", "file in refused", "session.session_data"),
    *("intervention.note", "intervention.phone", "followup.details", "listchange.reason"),
    *("message.address", "reply.text", "silence.address", "waitlistentry.note"),
    *("webhookdelivery.body", "admin_log.object_repr"),
}


def erase(id="p1"):
    erasure = erasing.erase(Person.of(patient(id)), by="ada")
    connection.check_constraints()
    return erasure


@pytest.mark.slow
def test_nothing_of_her_is_left_in_any_table_or_file(clock, twilio, partner, inbox, administrator):
    plant(clock, twilio, partner, inbox, administrator)
    twilio.reply(HER_NUMBER, "STOP")
    assert HIDING_PLACES - places_with(HERS, inbox) == set()
    his_places, his_visits = (
        places_with(HIS, inbox),
        Appointment.objects.filter(patient=patient("xo-id")).count(),
    )

    erasure = erase("zq-id")

    assert places_with(HERS, inbox) == set()
    assert places_with(HIS, inbox) == his_places
    assert patient("xo-id").appointments.count() == his_visits
    assert Rejection.objects.get().row["patient_id"] == "xo-id"
    assert set(erasure.counts) <= {table.label for table in PATIENT_TABLES}
    assert erasure.counts["scheduling.Patient"] == 2
    entry = AuditEntry.objects.latest("pk")
    assert (entry.actor, entry.action, entry.patient_count) == ("ada", "deleted", 2)
    assert administrator.get("/admin/interventions/waitlistentry/").status_code == 200

    for batch in Batch.objects.filter(replay_of=None).order_by("-pk"):
        undo_import(batch, by="ada")
    connection.check_constraints()
    assert places_with(HERS, inbox) == set()


def test_an_undo_still_restores_everyone_else():
    send(visit(phone="1"), visit("a2", "p2", phone="2"))
    wrong = send(visit(status="cancelled", phone="3"), visit("a2", "p2", phone="4"))
    erase()
    undo(wrong)
    assert list(Patient.objects.values_list("external_id", "phone")) == [("p2", "2")]
    assert list(exported()) == ["a2"]


class TestWhenTheSourceSendsThemAgain:
    @pytest.fixture(autouse=True)
    def _erased(self):
        send(visit("zq-visit", "zq-id", **ZELDA), visit("a2", "p2"))
        erase("zq-id")

    @pytest.mark.parametrize(
        ("row", "options"),
        [
            (visit("zq-visit", "zq-id", **ZELDA), {}),
            (visit("zq-new", " zq-id ", "2027-05-01 10:00"), {"channel": "hl7"}),
            (visit(None, "zq-id"), {}),
            (visit("zq-new", "zq-id", "not a time", **ZELDA), {}),
            (visit("zq-new", "zq-id", status="ODD", **ZELDA), {}),
            ({"appointment_id": "zq-visit", "status": "cancelled"}, {}),
            (ZELDA, {"kind": PATIENTS}),
            ({"patient_id": "p2", "merged_into": "zq-id"}, {"kind": PATIENTS}),
            (
                {"patient_id": "zq-id", "event": "bounced", "occurred_at": TODAY - timedelta(1)},
                {"kind": ENGAGEMENT},
            ),
            ({"appointment_id": "zq-visit", "event": "confirmed"}, {"kind": ENGAGEMENT}),
        ],
    )
    def test_the_row_is_skipped_and_not_stored(self, row, options):
        receipt = send(row, **options)
        assert results(receipt) == ["skipped"]
        assert not receipt.all_rejected
        assert places_with(HERS) == set()

    def test_the_rest_of_the_file_is_taken(self):
        receipt = send(visit("zq-visit", "zq-id"), visit("a3", "p3"), visit("a4", "p\0"))
        assert results(receipt) == ["skipped", "created", "rejected"]

    def test_her_slot_can_go_to_someone_else(self):
        assert results(send(visit("zq-visit", "p3"))) == ["created"]
        assert results(send({"appointment_id": "zq-visit", "status": "cancelled"})) == ["updated"]

    def test_the_same_id_in_another_source_is_another_patient(self):
        assert results(send(visit("zq-visit", "zq-id"), source="other")) == ["created"]

    def test_staff_cannot_book_her_by_hand(self, administrator):
        form = {"appointment_id": "a9", "patient_id": "zq-id", "start": "2027-04-01T10:00"}
        form["clinic"] = ClinicCode.objects.get().pk
        assert (
            "has been erased" in administrator.post("/admin/scheduling/appointment/add/", form).text
        )

    def test_she_can_be_let_back_in(self):
        with pytest.raises(CommandError, match="No erased patient"):
            command("readmit_patient", "p2")
        command("readmit_patient", "zq-id")
        assert results(send(visit("zq-visit", "zq-id"))) == ["created"]
        assert Erasure.objects.get().readmitted_at
        assert not Tombstone.objects.exists()
        assert not readmit(Source.objects.get(), "zq-id", by="ada")

    @pytest.mark.parametrize("kept_in", ["FORMER_SECRET_KEYS", "SECRET_KEY_FALLBACKS"])
    def test_a_new_secret_key_needs_the_old_one_too(self, settings, kept_in):
        def warnings():
            return [each.id for each in run_checks(tags=["database"], databases=["default"])]

        old, settings.SECRET_KEY = settings.SECRET_KEY, "another"
        assert warnings() == ["showup.W002"]
        assert results(send(visit("zq-visit", "zq-id"), dry_run=True)) == ["created"]
        setattr(settings, kept_in, [old])
        assert not warnings()
        assert results(send(visit("zq-visit", "zq-id"))) == ["skipped"]


def test_a_visit_with_no_ids_does_not_come_back():
    row = visit(None, None, family_name="Zqornby")
    send(row)
    command("erase_patient", Patient.objects.get().external_id, "--yes")
    assert results(send(row)) == ["skipped"]


def test_a_patient_whose_every_row_was_rejected_can_be_erased():
    send(visit(), visit("zq-visit", "zq-id", "not a time", **ZELDA))
    command("erase_patient", "zq-id", "--yes")
    assert places_with(HERS) == set()


def test_a_namesakes_rows_stay():
    namesake = {"given_name": "Zqelda", "family_name": "Zqornby"}
    send(visit(**namesake), visit("a2", "p2", **namesake))
    send(visit("a3", "p2", "not a time", **namesake), visit("a4", "new", status="ODD", **namesake))
    erase()
    assert Rejection.objects.count() == 2


def test_a_row_about_a_visit_whose_id_is_her_number_stays():
    send(visit("a1", "12345"), visit("12345", "p2"))
    send({"appointment_id": "12345", "status": "ODD"})
    erase("12345")
    assert Rejection.objects.get().is_held


def test_her_number_is_not_found_within_a_longer_one():
    send(visit("a1", "70310"), file_name="patient70310.csv")
    send(visit("a2", "p2"), file_name="extract-20270310.csv")
    erase("70310")
    assert {batch.file_name for batch in Batch.objects.all()} == {ERASED, "extract-20270310.csv"}


def test_the_purge_takes_a_file_in_her_name_that_could_not_be_deleted(clock, inbox, monkeypatch):
    write_csv(inbox / "zq-id.csv", [visit("a1", "zq-id")])
    clock.advance(minutes=2)
    collect_files(by="test")
    with monkeypatch.context() as patch:
        patch.setattr(erasing.files, "delete_files", list)
        assert erase("zq-id").files_left == 1
    clock.advance(days=31)
    command("purge")
    assert places_with(HERS, inbox) == set()


def test_news_of_a_booking_that_changed_hands_is_hers_and_not_his(clock, partner):
    send(visit("a1", "zq-id"))
    partner.endpoint()
    announce_answer(appointment(), "confirmed", appointment())
    clock.advance(minutes=5)
    send(visit("a1", "p2"))
    assert "webhookdelivery.body" in places_with(HERS)
    assert "zq-id" not in export(Person.of(patient("p2")), "json", by="ada")
    erase("zq-id")
    assert places_with(HERS) == set()


def test_her_stop_still_holds_and_can_still_be_lifted(clock, twilio):
    book(booking())
    twilio.reply(ANN, "STOP")
    erase()
    assert places_with([ANN[-6:]]) == set()
    book(booking("a2", "p2", phone="07700 900111"))
    round_at(clock, "2027-03-10 13:00")
    assert twilio.texts == []
    assert "STOP" in outbox()[0][1]
    twilio.reply(ANN, "STOP")
    assert ANN not in Silence.objects.get().address
    twilio.reply(ANN, "START")
    assert not silences_of([ANN])


def test_a_shared_number_keeps_what_may_be_the_other_patients(twilio):
    book(booking(), booking("a2", "p2", phone="+44 7700 900111"))
    twilio.reply(ANN, "STOP")
    erase()
    assert (Silence.objects.get().address, Reply.objects.get().address) == (ANN, ANN)


def test_a_booking_that_was_given_to_someone_else_loses_her_scores(clock):
    send(*past_visits("zq-id", "no_show", **ZELDA), visit("a1", "zq-id"))
    night()
    clock.advance(minutes=5)
    send(visit("a1", "p2"))
    assert Score.objects.count() == 1
    erase("zq-id")
    assert appointment().patient == patient("p2")
    assert not Score.objects.exists()
    assert places_with(HERS) == set()


class TestOnTheWaitlist:
    @pytest.fixture(autouse=True)
    def _w1_has_accepted(self, clock):
        clock.move_to("2027-03-10 10:00")
        send(waiting.booking())
        waiting.waits("w1")
        waiting.cancel()
        assert waiting.offered() == ["w1"]
        assert offers.accept(waiting.offer_to("w1"), via="link")

    def test_another_patient_does_not_lose_a_time_that_they_accepted(self):
        with pytest.raises(CannotErase, match="on offer to another patient"):
            erase()
        assert patient()
        assert Offer.objects.get().state == "accepted"
        assert not Erasure.objects.exists()

    def test_another_patient_is_still_told_that_it_fell_through(self):
        offers.fall_through(Offer.objects.get())
        with pytest.raises(CannotErase, match="open follow-up"):
            erase()
        FollowUp.objects.open().update(closed_as="done", closed_at=timezone.now())
        erase()

    def test_a_time_that_she_accepted_goes_to_the_next_patient(self):
        erase("w1")
        assert FreedSlot.objects.get().state == "open"
        waiting.waits("w2")
        assert waiting.offered() == ["w2"]


def test_a_pilot_keeps_her_arm_and_nothing_else():
    piloting.book(8)
    pilot = piloting.running()
    night()
    place = pilot.participants.get(patient=patient("p0"))
    erase("p0")
    erased = pilot.participants.get(patient=None)
    assert (erased.pk, erased.arm, erased.enrolments.count()) == (place.pk, place.arm, 0)
    assert pilot.participants.count() == 8
    assert command("governance", "--json")["pilots"][0]["erased"] == 1


def test_the_reports_are_counted_again():
    send(*past_visits("p1", "no_show"), *past_visits("p2", "attended"))
    period = Period.between(TODAY.replace(day=1), TODAY.replace(day=1), TODAY)
    before = tallies_for(list(Clinic.objects.all()), period, SLOT_LOST).visits
    erase()
    assert not Tally.objects.exists()
    assert not tallies_for(list(Clinic.objects.all()), period, SLOT_LOST).visits.equals(before)


def test_a_failure_erases_nothing(monkeypatch, administrator):
    send(visit("zq-visit", "zq-id", **ZELDA))
    before = places_with(HERS)
    monkeypatch.setattr(erasing.audit, "record", lambda *args, **more: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        erase("zq-id")
    assert places_with(HERS) == before
    assert not Tombstone.objects.exists()
    assert Session.objects.exists()


def test_the_command_asks_first_and_can_only_count():
    send(visit())
    with pytest.raises(CommandError, match="Add --yes"):
        command("erase_patient", "p1")
    with pytest.raises(CommandError, match="Nothing is held"):
        command("erase_patient", "nobody", "--yes")
    counted = command("erase_patient", "p1", "--dry-run", "--json")
    assert (counted["erasure"], Patient.objects.count()) == (None, 1)
    send(visit(), source="other")
    with pytest.raises(CommandError, match="The sources are: other, pas"):
        command("erase_patient", "p1", "--yes")
    done = command("erase_patient", "p1", "--source", "pas", "--yes", "--json")
    assert done["rows"] == counted["rows"]
    assert Patient.objects.get().source.name == "other"
