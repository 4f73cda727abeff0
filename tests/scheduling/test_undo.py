import pytest
from django.apps import apps
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from interventions.arrivals import route_arrivals
from interventions.calls import Call, record_call, record_unlisted_call
from interventions.claims import claim
from interventions.models import Answer, FollowUp, Intervention, Tally, WorkItem
from interventions.reports.changes import drop_changed_tallies
from risk.models import Score
from scheduling.kinds import ENGAGEMENT, PATIENTS
from scheduling.merges import merge_patients
from scheduling.models import (
    Appointment,
    AuditEntry,
    Batch,
    Clinic,
    EngagementEvent,
    Footprint,
    Patient,
    Rejection,
)
from scheduling.outcomes import mark
from scheduling.undo.plan import CannotUndo
from tests.clinic import (
    appointment,
    at,
    command,
    exported,
    listed,
    night,
    past_visits,
    patient,
    results,
    rolled_back,
    send,
    staff,
    visit,
)
from tests.feeds import batch_of, give_meaning, undo
from tests.messages import message

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
TABLES = (
    *("Appointment", "AppointmentRevision", "Outcome", "EngagementEvent", "Disappearance"),
    *("Patient", "PatientRevision", "PatientMerge", "Source"),
    *("Clinic", "ClinicCode", "Provider", "VisitType", "Specialty"),
)
PAST = "2027-03-03 10:00"


def everything():
    """Every column of every row, our own ids and times included, but for when it was written."""
    tables = {name: apps.get_model("scheduling", name).objects.order_by("pk") for name in TABLES}
    keys = apps.get_model("scheduling", "SearchKey").objects.values_list("patient", "key")
    return {
        name: [row | {"stored_at": None} for row in rows.values()] for name, rows in tables.items()
    } | {
        "keys": sorted(keys),
        "held": list(Rejection.objects.unsettled().order_by("pk").values()),
    }


def some(**choices):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in choices.items()})


def rows(*parts):
    row = st.tuples(*parts).map(lambda all: {k: v for part in all for k, v in part.items()})
    return st.lists(row, min_size=2, max_size=6)


def one_of(**choices):
    return st.fixed_dictionaries({k: st.sampled_from(v) for k, v in choices.items()})


PEOPLE, STAMPS = ["p1", "p2", "p3"], ["2027-03-01 09:00", "2027-03-09 09:00"]
DETAILS = some(phone=["0111", "0222"], sex=["F", "M"], deceased=["yes"], portal_login_at=STAMPS)
VISITS = rows(
    st.sampled_from("1234").map(lambda n: {"appointment_id": f"a{n}"}),
    one_of(
        patient_id=PEOPLE,
        clinic=["North", "South", "East"],
        start=[PAST, "2027-03-04 11:00", "2027-03-11 10:00", "2027-03-12 10:00"],
        status=["booked", "booked", "attended", "no_show", "cancelled", "XYZ"],
    ),
    some(provider=["Ng", "Oh"], specialty=["Eyes"], confirmed_at=STAMPS, updated_at=STAMPS),
    DETAILS,
)
RECORDS = rows(one_of(patient_id=PEOPLE), some(merged_into=[*PEOPLE, "p4"]), DETAILS)
EVENTS = rows(one_of(patient_id=[*PEOPLE, "p5"], event=["bounced"], occurred_at=STAMPS))
DELIVERIES = st.one_of(
    st.tuples(VISITS, some(is_history=[True], extracted_at=[at("2027-03-10 05:00")])),
    st.tuples(VISITS, st.just({"reading": {"complete_days": (0, 14)}})),
    st.tuples(RECORDS, st.sampled_from([{"kind": PATIENTS}])),
    st.tuples(EVENTS, st.just({"kind": ENGAGEMENT})),
)


@pytest.mark.slow
@settings(max_examples=12)
@given(a=VISITS, b=DELIVERIES)
def test_a_then_b_then_undoing_b_is_a_alone_and_b_can_be_imported_again(a, b):
    with rolled_back():
        send(*a)
        alone = everything()
        first = send(*b[0], **b[1])
        with_b = exported()
        undo(first)
        assert everything() == alone
        assert results(send(*b[0], **b[1])) == results(first)
        assert exported() == with_b


def test_a_move_a_correction_an_outcome_and_new_details_are_all_put_back():
    send(visit(phone="0111"), visit("a2", "p2", PAST, "no_show", provider="Ng"))
    alone = everything()
    wrong = send(
        visit(start="2027-03-12 10:00", phone="0999", deceased="yes", confirmed_at=PAST),
        visit("a2", "p3", "2027-03-03 11:00", "attended", provider="Oh", clinic="South"),
        visit("a3", "p4", specialty="Eyes"),
    )
    assert undo(wrong) == {
        **{"appointments_removed": 1, "appointments_restored": 2, "moves_undone": 1},
        **{"outcomes_removed": 2, "events_removed": 1, "clinics_removed": 1},
        **{"patients_removed": 2, "patients_restored": 1, "stops_lifted": 1},
    }
    assert everything() == alone


def test_after_a_first_load_is_undone_the_next_is_history_and_keeps_no_wrong_zone():
    assert undo(send(visit(), zone="Asia/Tokyo"))["first_loads_undone"] == 1
    assert not any(model.objects.exists() for model in (Appointment, Patient, Clinic))
    assert batch_of(send(visit(), zone=None)).is_history
    assert Clinic.objects.get().timezone == "UTC"


def test_calls_and_scores_outlast_their_visit_which_leaves_the_list():
    send(*past_visits("p1", "no_show"), *past_visits("p2", "no_show"), visit("a2", "p2"))
    wrong = send(visit(), visit("a3", "p3"))
    run, caller = night(), staff()
    item = WorkItem.objects.get(patient=patient())
    claim(item, by=caller)
    record_call(item, Call("reached", {appointment(): "confirmed"}), by=caller)
    assert "p3" in listed(run)
    kept = [list(model.objects.values()) for model in (Score, Intervention, Answer)]
    logged = set(AuditEntry.objects.values_list("pk", flat=True))

    counts = undo(wrong)
    route_arrivals()

    assert (counts["slots_kept"], counts["patients_kept"]) == (2, 1)
    assert [list(model.objects.values()) for model in (Score, Intervention, Answer)] == kept
    assert AuditEntry.objects.exclude(pk__in=logged).get().actor == "ada"
    assert {"a1", "a3"}.isdisjoint(exported())
    assert set(listed(run)) - {"p1"} == {"p2"}
    assert results(send(visit(), visit("a3", "p3"))) == ["created"] * 2


def test_a_request_to_cancel_outlasts_an_undo_and_a_second_import():
    send(visit("a0", "p0"))
    wrong = send(visit(), visit("a2", "p2"))
    record_unlisted_call(
        patient(), [appointment().clinic], Call("reached", {appointment(): "cancel"}), by=staff()
    )
    counts = undo(wrong)
    assert (counts["appointments_left"], counts["appointments_removed"]) == (1, 1)
    send(visit(), visit("a2", "p2"))
    assert FollowUp.objects.open().get().appointment == appointment()
    assert sorted(listed(night())) == ["p0", "p2"]


def test_a_move_to_a_slot_that_was_scored_can_be_undone_and_made_again():
    send(visit(start="2027-03-20 10:00"))
    wrong = send(visit())
    night()
    undo(wrong)
    assert exported()["a1"]["start"].startswith("2027-03-20")
    assert results(send(visit())) == ["updated"]


class TestLaterDeliveries:
    def test_one_that_only_agrees_still_keeps_its_records(self):
        send(visit("a0", "p0"))
        alone = everything()
        wrong = send(visit(), visit("a2", "p2"))
        later = send(visit())
        assert results(later) == ["unchanged"]

        assert undo(wrong)["appointments_left"] == 1
        assert list(exported()) == ["a0", "a1"]
        undo(later)
        assert undo(wrong)["appointments_removed"] == 1
        assert everything() == alone

    def test_staffs_outcome_stays_but_the_wrong_phone_number_goes(self):
        send(visit(start=PAST, phone="0111"))
        wrong = send(visit(start=PAST, status="no_show", phone="0999"))
        mark(appointment(), "attended", was="no_show", by="desk")
        undo(wrong)
        assert (appointment().status, patient().phone) == ("attended", "0111")

    def test_newer_details_stay(self):
        send(visit(phone="0111"))
        wrong = send(visit(phone="0999", status="cancelled"))
        send({"patient_id": "p1", "phone": "0222"}, kind=PATIENTS)
        assert undo(wrong)["patients_left"] == 1
        assert (appointment().status, patient().phone) == ("booked", "0222")

    def test_an_event_that_was_sent_again_stays(self):
        send(visit())
        first, second = (
            {"patient_id": "p1", "event": "bounced", "occurred_at": when} for when in STAMPS
        )
        wrong = send(first, second, kind=ENGAGEMENT)
        send(second, kind=ENGAGEMENT)
        assert undo(wrong) == {"events_removed": 1, "events_left": 1}
        assert EngagementEvent.objects.get().occurred_at == at(STAMPS[1])

    def test_a_merge_that_staff_built_on_stays(self):
        send(*(visit(f"a{n}", f"p{n}") for n in range(5)))
        pairs = [("p0", "p1"), ("p2", "p3")]
        wrong = send(*({"patient_id": a, "merged_into": b} for a, b in pairs), kind=PATIENTS)
        merge_patients(patient("p4"), patient("p0"), by="ada")
        assert undo(wrong) == {"merges_undone": 1, "merges_left": 1}
        assert [patient(id).records().count() for id in ("p0", "p2")] == [3, 1]

    def test_a_clinic_stays_with_its_code_if_it_has_other_visits_or_staff(self):
        wrong = send(*(visit(name, clinic=name) for name in ("North", "South", "East")))
        send(visit("a2", "p2"))
        staff(clinics=["South"])
        undo(wrong)
        assert list(Clinic.objects.values_list("codes__code", flat=True)) == ["North", "South"]


def test_reports_are_counted_again():
    send(visit(start=PAST, status="attended"))
    wrong = send(visit(start=PAST, status="no_show"))
    drop_changed_tallies()
    Tally.objects.create(clinic=Clinic.objects.get(), month="2027-03-01")
    undo(wrong)
    drop_changed_tallies()
    assert not Tally.objects.exists()


def test_an_hl7_message_that_was_undone_is_no_longer_a_repeat(tmp_path):
    (path := tmp_path / "siu.hl7").write_text(message())
    command("import_messages", path)
    command("undo_import", Batch.objects.get().pk, "--yes")
    assert command("import_messages", path, "--json")["created"] == 1


def test_held_rows_and_their_replays_go_with_their_import():
    send(visit())
    alone = everything()
    wrong = send(visit("a2", status="XYZ"), visit("a3", status="QQQ"))
    give_meaning(XYZ="booked")
    assert undo(wrong) == {"appointments_removed": 1, "held_rows_withdrawn": 1}
    assert everything() | {"Source": []} == alone | {"Source": []}


def test_what_can_not_be_undone_says_why(clock):
    first, second, third = (send(visit(id)) for id in "abc")
    undo(first)
    with pytest.raises(CannotUndo, match="already"):
        undo(first)
    Batch.objects.filter(pk=second.batch_id).update(finished_at=None)
    with pytest.raises(CannotUndo, match="still running"):
        undo(second)
    clock.advance(minutes=3)
    assert undo(second)["appointments_removed"] == 1
    clock.advance(days=32)
    with pytest.raises(CannotUndo, match="30 days"):
        undo(third)
    latest = send(visit("d"))
    assert set(Footprint.objects.values_list("batch", flat=True)) == {latest.batch_id}


def test_the_command_changes_nothing_until_it_is_confirmed():
    number = send(visit()).batch_id
    assert "Appointments removed: 1" in command("undo_import", number, "--dry-run")
    with pytest.raises(CommandError, match="--yes"):
        command("undo_import", number)
    assert exported()
    assert command("undo_import", number, "--yes", "--json")["appointments_removed"] == 1
    assert not exported()
