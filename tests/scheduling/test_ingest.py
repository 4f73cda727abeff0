from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.ingest import chunks, pipeline
from scheduling.models import Appointment, Batch, Clinic, Outcome, Patient, Rejection, Source
from tests.clinic import (
    appointment,
    at,
    causes,
    exported,
    results,
    rolled_back,
    send,
    visit,
)
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
PAST = "2027-03-08 10:00"


def slots(id="a1"):
    rows = Appointment.objects.filter(external_id=id).order_by("pk")
    return [(str(row.day), row.status, row.is_current) for row in rows]


def test_every_row_is_accounted_for():
    send(visit("same"), visit("changes"))
    receipt = send(
        visit("same"), visit("changes", provider="Dr A"), visit("new"), visit("bad", start="soon")
    )
    assert results(receipt) == ["unchanged", "updated", "created", "rejected"]
    batch = Batch.objects.latest("pk")
    assert (batch.rows, batch.created, batch.updated, batch.unchanged) == (4, 1, 1, 1)
    rejection = Rejection.objects.get()
    assert (rejection.line, rejection.row["start"]) == (4, "soon")


def test_sending_the_same_rows_again_writes_nothing_to_the_diary():
    rows = [visit(), visit("a2", "p2", PAST, "no_show", phone="0123", confirmed_at=PAST)]
    send(*rows)
    with CaptureQueriesContext(connection) as queries:
        assert results(send(*rows)) == ["unchanged"] * 2
    writes = [q["sql"] for q in queries if any(w in q["sql"][:20] for w in ("INSERT", "UPDATE"))]
    bookkeeping = ("scheduling_batch", "scheduling_source", "scheduling_footprint")
    assert all(any(table in sql for table in bookkeeping) for sql in writes)


def test_an_absent_field_is_left_alone():
    send(visit(provider="Dr A", phone="0123", duration_minutes=20))
    before = exported()["a1"]
    assert results(send({"appointment_id": "a1", "status": "cancelled"})) == ["updated"]
    assert exported()["a1"] == before | {"status": "cancelled"}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"start": "2027-02-30 10:00"}, "start “2027-02-30 10:00” is not a date"),
        ({"start": "2027-03-11 25:00"}, "is not a date"),
        ({"start": "0002-01-01"}, "is not a date"),
        ({"start": None}, "start is missing"),
        ({"status": None}, "status is missing"),
        ({"status": "pending"}, "status “pending” is not known"),
        ({"duration_minutes": "-5"}, "not a number from 0 to 1440"),
        ({"age": "inf"}, "not a number from 0 to 130"),
        ({"walk_in": "maybe"}, "neither yes nor no"),
        ({"changed_by": "dog"}, "neither patient nor clinic"),
        ({"patient_id": "1.23457E+13"}, "rounded by a spreadsheet"),
        ({"family_name": "x" * 201}, "over 200 characters"),
        ({"family_name": "a\0b"}, "is not text"),
        ({"start": "2027-03-28 01:30"}, "skipped or repeated by a clock change"),
        ({"booked_at": "2026-10-25 01:30"}, "skipped or repeated by a clock change"),
    ],
)
def test_a_bad_row_is_rejected_with_its_cause_and_leaves_no_trace(fault, cause):
    receipt = send(visit(), visit("a2", "p2", clinic="South") | fault)
    assert results(receipt) == ["created", "rejected"]
    assert cause in causes(receipt)[0]
    assert (Clinic.objects.count(), Patient.objects.count()) == (1, 1)


def test_a_dry_run_reports_and_changes_nothing():
    receipt = send(visit(), visit(status="cancelled"), visit("a2", start="x"), dry_run=True)
    assert results(receipt) == ["created", "updated", "rejected"]
    assert not any(model.objects.exists() for model in (Source, Batch, Clinic, Appointment))


def test_sources_do_not_share_ids():
    send(visit(), source="one")
    assert results(send(visit(status="cancelled"), source="two")) == ["created"]
    assert Appointment.objects.get(source__name="one").status == "booked"


def test_a_source_map_gives_meaning_to_its_own_statuses():
    Source.objects.create(name="pas", statuses={"2": "cancelled_by_patient", "-": "booked"})
    send(visit(status="2"), visit("a2", status="-"))
    assert (exported()["a1"]["changed_by"], appointment("a2").status) == ("patient", "booked")


class TestClinics:
    def test_a_code_is_the_same_in_any_case_or_spacing(self):
        send(visit(clinic="St Mary"), visit("a2", clinic="ST  MARY."))
        assert Clinic.objects.count() == 1

    def test_a_clinic_set_up_by_hand_keeps_its_own_time_zone(self):
        Clinic.objects.create(name="north", timezone="Asia/Tokyo")
        send(visit(), zone=None)
        assert exported()["a1"]["start"] == "2027-03-11T10:00:00+09:00"

    def test_a_row_without_its_clinic_is_read_on_that_clinics_clock(self):
        Clinic.objects.create(name="North", timezone="Asia/Tokyo")
        send(visit(), zone=None)
        send({"appointment_id": "a1", "start": "2027-03-12 08:00"}, zone=None)
        assert exported()["a1"]["start"] == "2027-03-12T08:00:00+09:00"
        assert Clinic.objects.count() == 1

    def test_the_day_is_the_clinics_own(self):
        send(visit(start="2027-03-12T02:00:00Z"), zone="America/Chicago")
        assert appointment().day == date(2027, 3, 11)


class TestMoves:
    def test_a_move_closes_the_slot_and_opens_a_successor(self):
        send(visit(provider="Dr A"))
        moved = {"appointment_id": "a1", "start": "2027-03-18 10:00", "changed_by": "patient"}
        assert results(send(moved)) == ["updated"]
        assert slots() == [("2027-03-11", "rescheduled", False), ("2027-03-18", "booked", True)]
        assert Outcome.objects.get().changed_by == "patient"
        assert exported()["a1"]["provider"] == "Dr A"

    def test_changing_a_past_visits_time_is_a_correction(self):
        send(visit(start=PAST, status="attended"))
        send(visit(start="2027-03-09 11:00", status="attended"))
        assert slots() == [("2027-03-09", "attended", True)]
        assert appointment().revisions.get().day == date(2027, 3, 8)

    def test_rebooking_a_missed_visit_under_its_id_keeps_the_miss(self):
        send(visit(start=PAST, status="no_show"))
        send(visit())
        assert slots() == [("2027-03-08", "no_show", False), ("2027-03-11", "booked", True)]

    def test_a_time_for_a_date_only_visit_is_no_move_and_a_date_alone_keeps_it(self):
        send(visit(start="2027-03-11"))
        send(visit())
        assert results(send(visit(start="2027-03-11"))) == ["unchanged"]
        assert (len(slots()), appointment().start) == (1, at("2027-03-11 10:00"))

    def test_an_undated_return_to_a_closed_slot_is_held(self):
        send(visit())
        send(visit(start="2027-03-18 10:00"))
        assert "moved from" in causes(send(visit()))[0]
        assert Rejection.objects.get().is_held
        assert results(send(visit(updated_at="2027-03-10 07:00"))) == ["updated"]
        assert len(slots()) == 3

    @pytest.mark.parametrize("order", [1, -1])
    def test_a_file_may_list_the_old_and_new_slots_in_either_order(self, order):
        rows = [visit(status="rescheduled"), visit(start="2027-03-18 10:00")][::order]
        send(*rows)
        assert slots() == [("2027-03-11", "rescheduled", False), ("2027-03-18", "booked", True)]
        assert results(send(*rows)) == ["unchanged"] * 2

    def test_a_confirmation_stays_with_the_old_slot(self):
        send(visit(confirmed_at="2027-03-09 12:00"))
        send(visit(start="2027-03-18 10:00", confirmed_at="2027-03-09 12:00"))
        assert not appointment().events.exists()


class TestOrderOfUpdates:
    def test_a_correction_supersedes_the_old_outcome(self):
        send(visit(start=PAST, status="no_show"))
        send(visit(start=PAST, status="attended"))
        old, new = Outcome.objects.order_by("pk")
        assert (old.status, new.status) == ("no_show", "attended")
        assert (old.known_until, new.known_until) == (new.known_from, None)

    def test_undated_booked_never_erases_an_outcome(self):
        send(visit(status="cancelled"))
        assert "would erase the outcome cancelled" in causes(send(visit()))[0]
        assert appointment().status == "cancelled"

    def test_a_later_update_can_reinstate_a_booking(self):
        send(visit(status="cancelled", updated_at="2027-03-01 09:00"))
        send(visit(updated_at="2027-03-02 09:00"))
        assert appointment().status == "booked"
        assert not Outcome.objects.filter(known_until=None).exists()

    def test_an_older_update_only_fills_blanks(self):
        send(visit(status="cancelled", provider="Dr New", updated_at="2027-03-02 09:00"))
        send(visit(provider="Dr Old", visit_type="Review", updated_at="2027-03-01 09:00"))
        row = exported()["a1"]
        assert (row["status"], row["provider"]) == ("cancelled", "Dr New")
        assert row["visit_type"] == "Review"

    def test_an_extract_that_changes_nothing_still_outranks_an_older_one(self):
        send(visit(), extracted_at=at("2027-03-01 02:00"))
        send(visit(), extracted_at=at("2027-03-03 02:00"))
        stale = send(visit(status="cancelled"), extracted_at=at("2027-03-02 02:00"))
        assert results(stale) == ["unchanged"]

    def test_a_fresh_extract_does_not_erase_what_staff_entered(self, clock):
        send(visit(start=PAST))
        send({"appointment_id": "a1", "status": "attended"}, channel="admin")
        clock.advance(days=1)
        receipt = send(visit(start=PAST), extracted_at=at("2027-03-11 02:00"))
        assert (results(receipt), appointment().status) == (["rejected"], "attended")

    def test_a_recorded_arrival_wins_over_a_later_no_show(self):
        send(visit(start=PAST, status="attended", arrived_at="2027-03-08 09:55"))
        receipt = send(visit(start=PAST, status="no_show", updated_at="2027-03-10 07:00"))
        assert causes(receipt) == ["Says no_show, but the patient's arrival is recorded."]
        assert appointment().status == "attended"

    def test_an_undated_log_of_changes_can_be_sent_again(self):
        rows = [visit(start=PAST, status=status) for status in ("booked", "no_show", "attended")]
        assert results(send(*rows)) == ["created", "updated", "updated"]
        assert results(send(*rows)) == ["unchanged"] * 3

    def test_one_id_for_two_patients_is_rejected(self):
        assert "Line 1 gives the same" in causes(send(visit(), visit(patient="p2")))[0]

    @pytest.mark.slow
    @settings(max_examples=15)
    @given(st.data())
    def test_dated_updates_end_the_same_however_they_arrive(self, data):
        states = st.tuples(
            st.sampled_from(["2027-03-08 10:00", "2027-03-11 10:00", "2027-03-18 10:00"]),
            st.sampled_from(["booked", "cancelled", "no_show", "attended", "rescheduled"]),
            st.sampled_from(["Dr A", "Dr B"]),
        )
        updates = [
            visit(start=start, status=status, provider=provider, updated_at=f"2027-03-0{n} 09:00")
            for n, (start, status, provider) in enumerate(
                data.draw(st.lists(states, min_size=2, max_size=4)), start=1
            )
        ]
        with rolled_back():
            send(updates[-1])
            expected = exported()
        with rolled_back():
            for update in data.draw(st.permutations([*updates, updates[0]])):
                send(update)
            assert exported() == expected
        with rolled_back():
            send(*data.draw(st.permutations(updates)))
            assert exported() == expected


class TestWhenFactsAreKnown:
    def test_a_first_load_is_backdated(self):
        send(
            visit("missed", start=PAST, status="no_show"),
            visit("timed", start=PAST, status="cancelled", changed_at="2027-03-01 12:00"),
            visit("untimed", start=PAST, status="cancelled"),
        )
        end_of_day = at("2027-03-08 23:59:59.999999")
        assert appointment("missed").known_from == at("2027-01-04 09:00")
        assert dict(Outcome.objects.values_list("appointment__external_id", "known_from")) == {
            "missed": end_of_day,
            "timed": at("2027-03-01 12:00"),
            "untimed": end_of_day,
        }

    def test_a_live_feed_is_known_on_arrival_unless_it_is_weeks_late(self):
        send(visit())
        send(visit("recent", start=PAST), visit("old", start="2027-02-01 10:00"))
        assert appointment("recent").known_from >= at("2027-03-10 06:00")
        assert appointment("old").known_from == at("2027-01-04 09:00")

    def test_history_can_be_declared(self):
        send(visit())
        send(visit("a2"), is_history=True)
        assert appointment("a2").known_from == at("2027-01-04 09:00")

    def test_nothing_is_known_later_than_it_arrived(self):
        send(visit(status="cancelled"))
        assert Outcome.objects.get().known_from < at("2027-03-10 07:00")


class TestRowsWithoutIds:
    TWINS = [{"start": PAST, "status": "attended"}] * 2

    def test_identical_rows_are_two_visits_and_load_once(self):
        assert results(send(*self.TWINS)) == ["created"] * 2
        assert results(send(*self.TWINS)) == ["unchanged"] * 2
        assert Patient.objects.count() == 2

    def test_the_id_survives_a_new_status_or_spelling(self):
        send(visit(None, start=PAST))
        assert results(send(visit(None, start="2027-03-08T10:00:00Z", status="no_show"))) == [
            "updated"
        ]

    def test_the_recipe_never_changes(self):
        send(visit(None))
        assert list(exported()) == ["auto-41cfef504ebd4f7afb5a-1"]

    def test_a_visit_with_no_patient_id_can_still_be_called(self):
        send(visit(patient=None, family_name="Ashwick", phone="0123"))
        send({"appointment_id": "a1", "phone": "0456"})
        assert (exported()["a1"]["phone"], "patient_id" in exported()["a1"]) == ("0456", False)


class TestChunks:
    ROWS = [
        visit(f"a{n % 25}", f"p{n % 25 % 7}", PAST, ["no_show", "attended"][n // 25], phone=f"0{n}")
        for n in range(40)
    ] + [{"start": PAST, "status": "attended"}] * 3

    @pytest.fixture
    def in_one_piece(self, monkeypatch):
        with rolled_back():
            send(*self.ROWS)
            expected = exported()
        monkeypatch.setattr(chunks, "CHUNK_ROWS", 10)
        return expected

    def test_chunks_give_the_same_result(self, in_one_piece):
        send(*self.ROWS)
        assert exported() == in_one_piece

    def test_an_interrupted_first_load_is_finished_as_history(self, in_one_piece, monkeypatch):
        apply, calls = pipeline._apply, iter(range(99))
        with monkeypatch.context() as patch:
            patch.setattr(pipeline, "_apply", lambda *a: apply(*a) if next(calls) < 2 else 1 / 0)
            with pytest.raises(ZeroDivisionError):
                send(*self.ROWS)
        assert 0 < len(exported()) < len(in_one_piece)
        send(*self.ROWS)
        assert exported() == in_one_piece
        assert not Appointment.objects.filter(known_from__gte=at("2027-03-10 00:00")).exists()


@pytest.mark.django_db(transaction=True)
def test_two_deliveries_at_once_create_an_appointment_once():
    send(visit("first"))
    receipts = together(*[lambda: send(visit("a2", "p2", clinic="South"))] * 4)
    assert sorted(results(r)[0] for r in receipts) == ["created"] + ["unchanged"] * 3


class TestNothingIsLostSilently:
    CANCEL = {"appointment_id": "a1", "status": "cancelled"}

    def test_a_cancellation_followed_by_another_row_for_the_same_visit(self):
        send(visit())
        send(self.CANCEL, {"appointment_id": "a1", "phone": "0123"})
        assert appointment().status == "cancelled"

    def test_a_move_followed_by_a_bare_status(self):
        send(visit())
        send(
            {"appointment_id": "a1", "start": "2027-03-18 10:00"},
            self.CANCEL | {"status": "booked"},
        )
        assert appointment().day == date(2027, 3, 18)

    def test_an_outcome_followed_by_an_undated_booked(self):
        send(visit(start=PAST))
        assert results(send(visit(start=PAST, status="no_show"), visit(start=PAST))) == [
            "updated",
            "rejected",
        ]

    @pytest.mark.parametrize("stamp", ["2072-03-01 09:00", "2027-03-10", None])
    def test_a_cancellation_after_a_mistyped_vague_or_absent_update_time(self, stamp):
        send(visit("first"))
        send(visit(updated_at=stamp))
        send(self.CANCEL | {"updated_at": "2027-03-10 05:30"})
        assert appointment().status == "cancelled"

    def test_a_cancellation_overtaken_by_an_update_about_something_else(self):
        send(visit(updated_at="2027-03-09 09:00"))
        send({"appointment_id": "a1", "provider": "Dr New", "updated_at": "2027-03-09 10:05"})
        send(self.CANCEL | {"provider": "Dr Old", "updated_at": "2027-03-09 10:00"})
        assert (appointment().status, appointment().provider.code) == ("cancelled", "Dr New")

    def test_an_older_row_says_that_it_was_not_applied(self):
        send(visit(updated_at="2027-03-09 09:00"))
        receipt = send(self.CANCEL | {"updated_at": "2027-03-08 09:00"})
        assert receipt.rows["problem"][0].startswith("Older than what we hold")

    def test_a_correction_by_staff_when_the_same_file_comes_again(self):
        row = visit(start=PAST, status="no_show")
        send(row)
        send({"appointment_id": "a1", "status": "attended"}, channel="admin")
        assert causes(send(row))[0].startswith("Says no_show, but staff recorded attended.")

    def test_a_check_in_while_the_source_still_says_booked(self):
        send(visit(start=PAST, arrived_at="2027-03-08 09:55"))
        assert results(send(visit(start=PAST, status="no_show"))) == ["rejected"]
        assert appointment().status == "attended"

    @pytest.mark.parametrize(
        ("start", "status"), [("2027-03-09 10:00", "no_show"), ("2027-03-08 15:00", "attended")]
    )
    def test_a_miss_that_was_booked_again_afterwards(self, start, status):
        send(
            visit(start=PAST, status="no_show"),
            visit(start=start, status=status, booked_at="2027-03-08"),
        )
        assert [slot[1] for slot in slots()] == ["no_show", status]

    def test_what_we_believed_live_when_history_later_disagrees(self, clock):
        send(visit(start=PAST))
        send(visit(start=PAST, status="no_show"))
        clock.advance(days=3)
        send(visit(start=PAST, status="attended"), is_history=True)
        assert Outcome.objects.known_at(at("2027-03-11")).get().status == "no_show"


def test_a_derived_id_does_not_depend_on_the_other_rows():
    midnight = {"start": "2027-03-08 00:00", "status": "attended"}
    send(midnight)
    assert send(midnight, midnight | {"start": PAST}).counts["created"] == 1


def test_a_full_row_after_a_move_does_not_confirm_the_new_slot():
    send(visit(confirmed_at="2027-03-09 12:00"))
    send({"appointment_id": "a1", "start": "2027-03-18 10:00"})
    send(visit(start="2027-03-18 10:00", confirmed_at="2027-03-09 12:00"))
    assert not appointment().events.exists()


def test_staff_can_say_that_who_cancelled_is_not_known():
    send(visit(status="cancelled", changed_by="patient"))
    send({"appointment_id": "a1", "status": "cancelled"}, channel="admin")
    assert "changed_by" not in exported()["a1"]


@pytest.mark.parametrize(
    ("column", "text", "held"),
    [
        *(("deprivation", "-1", None), ("deprivation", "99", None), ("deprivation", "3.0", "3")),
        *(("distance_km", "-1", None), ("distance_km", "2,5", "2.5"), ("copay", "$25", "25.0")),
        ("booked_at", "1800-01-01", None),
    ],
)
def test_sentinels_are_missing_values(column, text, held):
    send(visit() | {column: text})
    assert exported()["a1"].get(column) == held
